import { say, show } from "./screen.js";

const NO_NEWS =
  "If you hear nothing, that does not prove that all is well. If your voice or movement worries you, tell your doctor.";
const ASK_AGAIN = "Please ask your clinic for a new link.";

const ENDINGS = {
  finish: [
    "You have finished",
    "Thank you. The measurements have gone to your clinic. You can close this page.",
    NO_NEWS,
  ],
  unheard: ["We did not hear enough", "The test has ended without a result. Please tell your clinic.", NO_NEWS],
  withdraw: [
    "You have stopped the test",
    "The measurements of your voice have been discarded. You can close this page.",
  ],
  declined: ["That is fine", "Nothing was sent. You can close this page."],
  bad_link: ["This link no longer works", "It has been used, or it has expired.", ASK_AGAIN],
  cut_off: ["The test was cut off", "Your clinic may have measurements of what you said so far.", ASK_AGAIN],
};

export function showEnding(name) {
  const [title, ...sentences] = ENDINGS[name];
  show({ title, body: say(...sentences) });
}

export const offerToReconnect = () =>
  show({
    title: "We could not connect",
    body: say("Check your internet connection. If you are on Wi-Fi, mobile data may work better."),
    buttons: { again: "Try again" },
  });

// Consent and the microphone check. Nothing leaves the phone until both are done.

import { h } from "../lib/dom.js";
import { Microphone } from "./microphone.js";
import { levelMeter, say, show } from "./screen.js";

// Low, since a soft voice is one of the signs.
const AUDIBLE_LEVEL = 0.25;
const [AUDIBLE_READINGS, PATIENT_READINGS] = [6, 170];

const TERMS = [
  "A computer listens for signs in the voice that can go with Parkinson’s disease.",
  "It is a research aid, not a diagnosis, and it is often wrong.",
  "Your voice is not recorded. Your clinic keeps measurements of it, and you can ask to have them erased.",
  "You will not see a result. It goes to your clinic.",
  "You can say no, or stop at any time.",
];

export async function askConsent() {
  const answer = await show({
    step: 1,
    title: "Your clinic asks you to take a short voice test",
    body: [
      say("It takes about two minutes."),
      h(
        "ul",
        TERMS.map((term) => h("li", term)),
      ),
    ],
    buttons: { yes: "I agree", no: "No, thank you" },
  });
  return answer === "yes";
}

export async function checkMicrophone() {
  await show({
    step: 2,
    title: "Find a quiet room",
    body: say(
      "Turn off any television or radio. Only you should speak.",
      "Hold the phone about a hand’s length from your mouth.",
      "When your phone asks to use the microphone, choose “Allow”.",
    ),
    buttons: { go: "Check my microphone" },
  });
  for (;;) {
    const microphone = await Microphone.open().catch(explainRefusal);
    if (microphone && (await isHeard(microphone))) return microphone;
    microphone?.close();
  }
}

async function explainRefusal(error) {
  const advice =
    error.name === "NotAllowedError"
      ? "Allow the microphone for this page in your browser’s settings. They are often beside the address."
      : "Close other apps that may be using it, or open this link in your phone’s usual browser.";
  await show({ step: 2, title: "We cannot use your microphone", body: say(advice), buttons: { again: "Try again" } });
}

async function isHeard(microphone) {
  const heard = await new Promise((resolve) => {
    let [readings, audible] = [0, 0];
    const meter = levelMeter(microphone, (level) => {
      audible += level > AUDIBLE_LEVEL;
      if (audible >= AUDIBLE_READINGS || ++readings > PATIENT_READINGS) resolve(audible >= AUDIBLE_READINGS);
    });
    show({ step: 2, title: "Say “one, two, three”", body: [say("Use your usual voice."), meter] });
  });
  const screen = heard
    ? {
        title: "We can hear you",
        body: [say("Your microphone works."), levelMeter(microphone)],
        buttons: { go: "Continue" },
      }
    : {
        title: "We could not hear you",
        body: say("Check that nothing covers the microphone, and hold the phone a little closer."),
        buttons: { again: "Try again" },
      };
  await show({ step: 2, ...screen });
  return heard;
}

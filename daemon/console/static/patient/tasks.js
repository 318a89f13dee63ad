// The two things that the patient is asked to say.

import { h } from "../lib/dom.js";
import { sleep } from "../lib/time.js";
import { levelMeter, say } from "./screen.js";

const VOWEL_SECONDS = 7;
const PASSAGE =
  "On Sunday morning we walked down to the river. The air was cool, and a light mist lay over the water. " +
  "Was anyone else awake? Only a man in a blue boat, who waved as he went by. " +
  "What a lovely day it turned out to be!";

const ADVICE = {
  too_noisy: ["We could not hear you clearly", "There may be too much noise. Please move somewhere quieter."],
  too_loud: ["That was too loud for the phone", "Please hold it a little further from your mouth."],
  bad_connection: ["The connection broke up", "Please move to where the signal is better."],
};

const VOWEL = {
  step: 3,
  kind: "vowel",
  ready: {
    title: "Hold “aah”",
    body: () =>
      say(
        "Take a breath, press Start, and say “aaah” in your usual voice.",
        "Keep it steady until the time is up, or for as long as is comfortable.",
      ),
  },
  tooShort: "Please hold one steady “aaah”, for three seconds or more.",
  perform(show, meter) {
    show({
      title: "Say “aaah” now",
      body: [say("Keep going until the bar is full."), h("div.countdown", { "--seconds": `${VOWEL_SECONDS}s` }), meter],
    });
    return sleep(VOWEL_SECONDS);
  },
};

const READING = {
  step: 4,
  kind: "speech",
  ready: {
    title: "Read a few lines aloud",
    body: () => say("Press Start to see them. Read at your usual pace.", "Mistakes do not matter."),
  },
  tooShort: "Please read all of the lines aloud before you press the button.",
  perform: (show, meter) =>
    show({ title: "Read this aloud", body: [h("p.passage", PASSAGE), meter], buttons: { done: "I have finished" } }),
};

/** Says whether any task gave enough voice. */
export async function runTasks(show, line, microphone) {
  const done = [];
  for (const task of [VOWEL, READING])
    done.push(await attemptUntilDone(task, (screen) => show({ step: task.step, ...screen }), line, microphone));
  return done.includes(true);
}

async function attemptUntilDone(task, show, line, microphone) {
  for (;;) {
    await show({ title: task.ready.title, body: task.ready.body(), buttons: { start: "Start" } });
    line.begin(task.kind);
    await task.perform(show, levelMeter(microphone));
    show({ title: "Thank you. One moment…" });
    const verdict = await line.verdict();
    if (verdict === "good") return true;
    const [title, advice] = ADVICE[verdict] ?? ["That was a little short", task.tooShort];
    if ((await show({ title, body: say(advice), buttons: { again: "Try again", skip: "Skip this step" } })) === "skip")
      return false;
  }
}

import { fill, focusHeading, h } from "../lib/dom.js";

const STEPS = 4;
const METER_MS = 60;
// A tremor makes one tap into two. The second must not press the next screen's button.
const SETTLE_MS = 500;

const main = document.querySelector("main");

/** Show one screen, and resolve with the key of the button that is pressed. The first button is the main one. */
export function show({ step, title, body, buttons = {} }) {
  return new Promise((resolve) => {
    const press = (key) => (event) => event.currentTarget.ariaDisabled || resolve(key);
    const choices = Object.entries(buttons).map(([key, label], index) =>
      h(index ? "button" : "button.primary", { onclick: press(key), "aria-disabled": "true" }, label),
    );
    setTimeout(() => choices.forEach((choice) => (choice.ariaDisabled = null)), SETTLE_MS);
    fill(
      main,
      step && h("p.step", { "--share": step / STEPS }, `Step ${step} of ${STEPS}`),
      h("h1", title),
      body,
      h("div.choices", choices),
    );
    focusHeading(main);
    scrollTo(0, 0);
  });
}

export const say = (...sentences) => sentences.map((sentence) => h("p", sentence));

/** Follows the microphone for as long as it is on the screen. */
export function levelMeter(microphone, onLevel) {
  const meter = h("p.level", "Your voice");
  const timer = setInterval(() => {
    if (!meter.isConnected) return clearInterval(timer);
    const { level } = microphone;
    meter.style.setProperty("--share", level);
    onLevel?.(level);
  }, METER_MS);
  return meter;
}

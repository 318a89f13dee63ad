import { fill, h } from "../../lib/dom.js";
import * as format from "../format.js";

const Z_95 = 1.96;
// How far the scale reaches below zero and above the threshold. It stretches for a score that is further out.
const [LEAST_REACH, MOST_REACH] = [3, 7];

/** A score and its uncertainty against the threshold. It is updated in place, so that the dot glides. */
export function gauge() {
  const threshold = h("span.at-threshold");
  const element = h(
    "div.gauge",
    { role: "img" },
    h("div.track", h("span.beyond"), h("span.typical"), h("span.band"), h("span.peak"), h("span.dot")),
    h("div.scale", h("span.at-zero", "Typical"), threshold),
  );
  const update = (call) => {
    const margin = Z_95 * call.score_error;
    const values = {
      zero: 0,
      threshold: call.threshold,
      score: call.final_score,
      peak: call.score,
      low: call.final_score - margin,
      high: call.final_score + margin,
    };
    const lowest = -reach(-values.low);
    const span = call.threshold + reach(Math.max(values.high, values.peak) - call.threshold) - lowest;
    for (const [name, value] of Object.entries(values)) {
      element.style.setProperty(`--${name}`, place((value - lowest) / span));
    }
    element.classList.toggle("unscored", call.final_score == null);
    element.ariaLabel =
      call.final_score == null
        ? "No score yet"
        : `Score ${scoreText(call)}, against a threshold of ${thresholdText(call)}`;
    fill(threshold, `Alert above ${thresholdText(call)}`);
  };
  return { element, update };
}

const reach = (distance) => Math.min(Math.max(Math.ceil(distance + 0.3), LEAST_REACH), MOST_REACH);

export const scoreText = (call) =>
  `${format.score(call.final_score, call.threshold)} ± ${format.number(Z_95 * call.score_error, 1)}`;
export const thresholdText = (call) => format.score(call.threshold, call.score);
export const place = (share) => `${100 * Math.min(Math.max(share, 0), 1)}%`;

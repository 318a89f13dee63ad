import * as words from "../words.js";

// The caller's way of speaking, not the line's doing.
const NOT_FAULTS = ["hesitation", "repeated_syllables"];
const [GOOD_BELOW, FAIR_BELOW] = [0.15, 0.4];

/** From how much of the sound could not be scored. */
export function lineQuality(call) {
  const faults = Object.entries(call.dropped_seconds).filter(([reason]) => !NOT_FAULTS.includes(reason));
  const lost = faults.reduce((sum, [, seconds]) => sum + seconds, 0);
  if (!lost && !call.voice_seconds) return null;
  const share = lost / (lost + call.voice_seconds);
  if (share < GOOD_BELOW) return "Good";
  const [[worst]] = faults.sort((one, other) => other[1] - one[1]);
  return `${share < FAIR_BELOW ? "Fair" : "Poor"}: ${words.reason(worst)}`;
}

import * as format from "../format.js";
import * as words from "../words.js";
import { callerLink } from "./call-list.js";
import { lineQuality } from "./line-quality.js";
import { facts } from "./page.js";

const PROCESSING = {
  auto_gain_control: "gain control",
  noise_suppression: "noise suppression",
  echo_cancellation: "echo cancellation",
};

export function callFacts({ call, capture }, ...more) {
  return facts([
    ["Began", format.dateTime(call.started_at)],
    ["Patient", callerLink(call.caller) ?? "No id was given"],
    ["From", words.route(call.route)],
    ["Voice scored", format.seconds(call.voice_seconds)],
    ["Line", lineQuality(call)],
    ["Browser processing", capture && processing(capture)],
    ["Call id", call.call_id],
    ...more,
  ]);
}

function processing(capture) {
  const named = (state) =>
    Object.keys(PROCESSING)
      .filter((key) => capture[key] === state)
      .map((key) => PROCESSING[key]);
  const [on, unknown] = [named(true), named(null)];
  if (on.length) return `Left on, which alters the measures: ${on.join(", ")}`;
  return unknown.length ? `Not reported: ${unknown.join(", ")}` : "Off";
}

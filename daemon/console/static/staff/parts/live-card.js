import { fill, h } from "../../lib/dom.js";
import * as format from "../format.js";
import * as words from "../words.js";
import { callerLink, callLink, marks, outcomeBadge } from "./call-list.js";
import { gauge, scoreText } from "./gauge.js";
import { lineQuality } from "./line-quality.js";
import { facts } from "./page.js";

const NOT_LISTENING = [
  "no_consent",
  "consent_withdrawn",
  "known_diagnosis",
  "under_18",
  "mixed_audio",
  "voided",
  "erased",
];

/** The links in it are made once, so the keyboard keeps its place while the rest changes. */
export function liveCard(first, site, heading = callLink(first)) {
  const [state, headline, advice, details, scale] = [h("span.badges"), h("p.headline"), h("p.hint"), h("div"), gauge()];
  const patient = h("span", first.caller && [callerLink(first.caller), " · "]);
  const element = h(
    "article.card.live-card",
    h("div.card-head", h("h2", heading), state),
    h("p.hint", patient, `${words.route(first.route)} · since ${format.time(first.started_at)}`),
    headline,
    scale.element,
    advice,
    details,
  );
  const update = (call) => {
    const isListening = !NOT_LISTENING.includes(call.reason);
    element.classList.toggle("alerting", call.outcome === "review");
    patient.hidden = !call.caller;
    scale.element.hidden = details.hidden = !isListening;
    fill(state, marks(call), outcomeBadge(call));
    fill(headline, isListening ? reading(call) : "Not being screened");
    fill(advice, isListening ? meaning(call) : `Reason: ${words.reason(call.reason)}.`);
    fill(
      details,
      facts([
        ["Voice gathered", voice(call, site)],
        ["Line", lineQuality(call) ?? "No voice yet"],
      ]),
    );
    scale.update(call);
  };
  update(first);
  return { element, update };
}

const reading = (call) => (call.final_score == null ? "Listening…" : ["Score ", h("strong.score", scoreText(call))]);

function meaning(call) {
  if (call.outcome === "review")
    return `It reached ${format.score(call.score, call.threshold)}, past the threshold. Most alerts are false alarms.`;
  if (call.score == null) return "A score needs a held “aah”, or about 8 seconds of speech.";
  if (call.reason) return `No outcome so far: ${words.reason(call.reason)}.`;
  return "Below the threshold so far. That does not mean healthy.";
}

function voice(call, site) {
  const share = call.score == null ? Math.min(call.voice_seconds / site.enough_voice.speech, 0.95) : 1;
  return [h("span.meter", { "--share": share }), format.seconds(call.voice_seconds)];
}

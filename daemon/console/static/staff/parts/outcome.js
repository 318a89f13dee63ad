// A result in plain words, for the call's page and for its report.

import { h } from "../../lib/dom.js";
import * as format from "../format.js";
import * as words from "../words.js";
import { gauge, scoreText, thresholdText } from "./gauge.js";
import { facts } from "./page.js";

const HEADLINES = {
  review: "Flagged for a clinician’s review",
  no_flag: "No flag was raised",
  not_assessable: "This call could not be assessed",
};

export function outcome({ call, stream_scores }) {
  return h(
    `section.card.outcome.${call.outcome}`,
    h("h2", HEADLINES[call.outcome]),
    cautions(call).map((text) => h("p.notice.caution", text)),
    h("p", explanation(call)),
    call.score != null && h("div.evidence", scoreScale(call), parts(stream_scores)),
  );
}

function cautions(call) {
  return [
    call.live && "The call is still going on, so this may change.",
    call.synthetic && "A synthetic or practice voice, not a patient’s. It counts in no site figure.",
    call.shadow && "Scored in shadow mode, which raises no alerts. Do not act on this score.",
  ].filter(Boolean);
}

function explanation(call) {
  if (call.outcome === "not_assessable") {
    return [
      `Reason: ${words.reason(call.reason)}. `,
      h("strong", "This says nothing about the person’s health, either way."),
    ];
  }
  const [peak, threshold] = [format.score(call.score, call.threshold), thresholdText(call)];
  if (call.outcome === "no_flag") {
    return [
      `The voice’s score reached ${peak} and stayed below the threshold of ${threshold}. `,
      h("strong", words.NOT_HEALTHY),
      " If there are symptoms, act on them as usual.",
    ];
  }
  return [
    `The voice’s score reached ${peak}, above the threshold of ${threshold}: it had some features that are more common in Parkinson’s. `,
    h("strong", "This is not a diagnosis, and most people who are flagged do not have Parkinson’s."),
  ];
}

function scoreScale(call) {
  const scale = gauge();
  scale.update(call);
  const key = `Dot: the last score, ${scoreText(call)}. Band: the uncertainty that more voice would remove.${call.score > call.final_score ? " Ring: the highest score." : ""}`;
  return h("div", scale.element, h("p.hint", key));
}

function parts(scores) {
  const rows = Object.entries(scores).map(([name, score]) => [words.stream(name), format.score(score)]);
  const key = "Scores are standard deviations above control callers, who average 0.";
  return h("div.parts", h("h3", "What the score rests on"), facts(rows), h("p.hint", key));
}

import { h } from "../../lib/dom.js";
import { counted, number, percent } from "../format.js";
import { card } from "./page.js";

const MOST_DOTS = 150;

/** What an alert means, in whole people. */
export function expectation({ expectation: expected }) {
  const { people, true_alerts: found, false_alerts: wrong, missed } = expected;
  return card(
    "What an alert means here",
    h("p", `Of ${number(people)} people screened, expect about ${number(found + wrong)} to be flagged:`),
    h(
      "ul.people",
      group("found", found, "flagged, with Parkinson’s"),
      group("wrong", wrong, "flagged, without Parkinson’s"),
      group("missed", missed, "with Parkinson’s, but not flagged"),
    ),
    h(
      "p.hint",
      `An estimate, not a measurement. It assumes that ${percent(expected.prevalence)} of callers have Parkinson’s, that ` +
        `${percent(expected.sensitivity)} of them are flagged, and that ${percent(expected.alert_rate)} of the others are.`,
    ),
  );
}

function group(kind, count, words) {
  const dots = Array.from({ length: count <= MOST_DOTS ? count : 0 }, () => h("span"));
  return h("li", h("span", h("strong", counted(count, "person", "people")), ` ${words}`), h(`span.dots.${kind}`, dots));
}

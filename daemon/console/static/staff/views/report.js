import { h } from "../../lib/dom.js";
import { get } from "../api.js";
import { callName, dateTime, number } from "../format.js";
import { toCall } from "../links.js";
import { callFacts } from "../parts/call-facts.js";
import { expectation } from "../parts/expectation.js";
import { button } from "../parts/forms.js";
import { measures } from "../parts/measures.js";
import { outcome } from "../parts/outcome.js";
import { card, page } from "../parts/page.js";
import * as words from "../words.js";

const LIMITS = [
  `${words.NOT_A_DIAGNOSIS} Only a specialist can diagnose Parkinson’s.`,
  words.NOT_HEALTHY,
  "Such models learn from few speakers, in few languages. voxscreen has not been tested in a clinical trial.",
  "Age, a cold, other voice disorders, low mood, medicines, a poor line or a second speaker can all move the score.",
];

export async function report({ query }) {
  const [details, site] = await Promise.all([get("details", { call_id: query.id }), get("site")]);
  const { call, review, voiding } = details;
  const actions = [
    h("a.button", { href: toCall(call) }, "Back to the call"),
    button("Print", () => print(), "primary"),
  ];
  const sheet = page(
    {
      title: "Voice screening report",
      intro: [h("strong", h("bdi", callName(call))), ` · site ${site.site} · made ${dateTime(Date.now())}`],
      actions,
    },
    callFacts(
      details,
      ["Review", review && words.status(review.status)],
      ["Voided", voiding && words.VOID_CAUSES[voiding.cause]],
    ),
    outcome(details),
    h("div.halves", measures(call, site), expectation(site)),
    card(
      "The model and its limits",
      h(
        "ul.limits",
        LIMITS.map((limit) => h("li", limit)),
      ),
      h("p.hint", provenance(call, site)),
    ),
  );
  sheet.classList.add("report");
  return sheet;
}

function provenance(call, site) {
  const whose =
    call.calibration === "checkpoint"
      ? "came with the model, and has not been fitted to this site"
      : `was fitted to the calls of ${call.calibration}`;
  const basis =
    call.calibration_id === site.calibration_id
      ? `It rests on ${number(site.calibration_callers)} callers.`
      : "The model or threshold has changed since this call: the controls’ ranges and the estimate in people are for the present one.";
  return `Model ${call.model} (${call.model_id}). The threshold ${whose}. ${basis}`;
}

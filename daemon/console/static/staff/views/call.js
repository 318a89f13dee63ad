import { h } from "../../lib/dom.js";
import { get } from "../api.js";
import { callName, dateTime } from "../format.js";
import { go, toReport } from "../links.js";
import { callFacts } from "../parts/call-facts.js";
import { eraseButton, reviewCard, voidButton } from "../parts/decisions.js";
import { expectation } from "../parts/expectation.js";
import { liveCard } from "../parts/live-card.js";
import { measures } from "../parts/measures.js";
import { outcome } from "../parts/outcome.js";
import { card, notice, page } from "../parts/page.js";
import { poll } from "../polling.js";
import { VOID_CAUSES } from "../words.js";
import { LIVE_SECONDS } from "./live.js";

const TAKEN_BACK = ["voided", "consent_withdrawn", "erased"];

export async function call({ query, user, signal }) {
  const [details, site] = await Promise.all([get("details", { call_id: query.id }), get("site")]);
  const { call: shown, review, voiding } = details;
  const actions = [
    h("a.button", { href: toReport(shown) }, "Open the report"),
    !TAKEN_BACK.includes(shown.reason) && voidButton(shown),
    user.role === "admin" && eraseButton("call", { call_id: shown.call_id }),
  ];
  return page(
    { title: "Call", heading: callName(shown), actions },
    voiding &&
      notice("caution", `Voided by ${voiding.actor}, ${dateTime(voiding.time)}. ${VOID_CAUSES[voiding.cause]}.`),
    h(
      "div.columns",
      h(
        "div.stack",
        shown.live ? following(shown, site, signal) : [outcome(details), measures(shown, site)],
        review && expectation(site),
      ),
      h("div.stack", review && reviewCard(review, shown), !shown.live && card("About the call", callFacts(details))),
    ),
  );
}

/** The whole page is drawn again when the call ends or raises its alert, but not under someone's open dialog. */
function following(first, site, signal) {
  const { element, update } = liveCard(first, site, "So far");
  poll(signal, LIVE_SECONDS, async () => {
    const now = await get("details", { call_id: first.call_id }).then((details) => details.call, unlessErased);
    const hasMovedOn = !now?.live || now.status !== first.status;
    if (now) update(now);
    if (hasMovedOn && !signal.aborted && !document.querySelector("dialog")) go();
  });
  return element;
}

function unlessErased(error) {
  if (error.status !== 404) throw error;
}

import { h } from "../../lib/dom.js";
import * as format from "../format.js";
import { toCall, toCaller } from "../links.js";
import * as words from "../words.js";

export const badge = (kind, text) => h(`span.badge.${kind}`, text);
export const callLink = (call) => h("a.name", { href: toCall(call) }, h("bdi", format.callName(call)));
export const callerLink = (pseudonym) =>
  pseudonym && h("a", { href: toCaller(pseudonym) }, format.callerName(pseudonym));
export const marks = (call) => [call.synthetic && badge("mark", "Synthetic"), call.shadow && badge("mark", "Shadow")];

/** Nothing is green: "no flag" is not good news. */
export function outcomeBadge(call) {
  if (call.live && call.outcome !== "review") return badge("live", "Live");
  return badge(call.outcome, words.OUTCOMES[call.outcome]);
}

export const CALL_COLUMNS = {
  Call: (call) => h("span.badges", callLink(call), marks(call)),
  Outcome: (call) => h("span.badges", outcomeBadge(call), h("span.hint", remark(call))),
  Score: (call) => call.score != null && format.score(call.score, call.threshold),
  Patient: (call) => callerLink(call.caller),
  Began: (call) => format.dateTime(call.started_at),
  From: (call) => words.route(call.route),
};

function remark(call) {
  if (call.status) return words.status(call.status);
  return !call.live && call.reason && words.reason(call.reason);
}

// What staff can do about a call.

import { h } from "../../lib/dom.js";
import { post } from "../api.js";
import { counted, dateTime } from "../format.js";
import { go } from "../links.js";
import * as words from "../words.js";
import { badge, callLink } from "./call-list.js";
import { button, confirmFirst, form, radios } from "./forms.js";
import { card } from "./page.js";

const DIAGNOSES = { confirmed: "Parkinson’s was diagnosed", ruled_out: "Parkinson’s was ruled out" };

export const statusBadge = (status) => badge(status === "new" ? "review" : "settled", words.status(status));

export function reviewCard(review, call) {
  const decide = async (status) => {
    await post("reviews/decide", { call_id: review.latest.call_id, status });
    go();
  };
  const choice = (label, status, kind = "plain") => form({ label, kind, submit: () => decide(status) });
  const isOpen = ["new", "acknowledged"].includes(review.status);
  return card(
    "Review",
    h(
      "p.badges",
      statusBadge(review.status),
      review.decided_by && h("span.hint", `by ${review.decided_by}, ${dateTime(review.decided_at)}`),
    ),
    review.alerts > 1 &&
      h(
        "p",
        `This review holds ${counted(review.alerts, "alert")}, since ${dateTime(review.first_alert_at)}. A decision covers them all.`,
      ),
    review.latest.call_id !== call.call_id && h("p", "The latest is ", callLink(review.latest), "."),
    h(
      "div.actions",
      review.status === "new" && choice("Acknowledge", "acknowledged", "primary"),
      isOpen ? choice("Dismiss", "dismissed") : choice("Reopen", "acknowledged"),
    ),
    form(
      { label: "Record diagnosis", kind: "plain", submit: ({ status }) => decide(status) },
      radios("Later diagnosis, by a specialist", "status", DIAGNOSES),
    ),
  );
}

export function voidButton(call) {
  const submit = ({ cause }) => post("calls/void", { call_id: call.call_id, cause }).then(() => go());
  const consequence =
    "Its alert is retracted and its measurements are dropped. It will count in no trend, figure or calibration. This cannot be undone.";
  const ask = () =>
    confirmFirst(
      { title: "Void this call?", label: "Void the call", submit },
      h("p", consequence),
      radios("Why?", "cause", words.VOID_CAUSES),
    );
  return button("Void…", ask);
}

/** `what` is "call" or "patient". */
export function askToErase(what, body, whenDone) {
  const submit = () => post(what === "call" ? "calls/erase" : "callers/erase", body).then(whenDone);
  confirmFirst(
    { title: `Erase this ${what}?`, label: "Erase for good", submit },
    h("p", `Everything that voxscreen holds about this ${what} is removed. This cannot be undone.`),
    h(
      "p",
      "Events that other systems have already received cannot be recalled, and nor can exports or printed reports.",
    ),
  );
}

export const eraseButton = (what, body) => button("Erase…", () => askToErase(what, body, () => go("#/calls")));

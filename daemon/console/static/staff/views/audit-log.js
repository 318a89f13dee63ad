import { h } from "../../lib/dom.js";
import { get } from "../api.js";
import { dateTime } from "../format.js";
import { callerLink, callLink } from "../parts/call-list.js";
import { page } from "../parts/page.js";
import { pagedTable } from "../parts/table.js";

const ABOUT_SOMEONE = ["viewed_call", "viewed_caller", "decided", "voided", "withdrew_consent", "uploaded"];
const CODED_DETAIL = ["decided", "voided"];
const spaced = (code) => code.replaceAll("_", " ");

const COLUMNS = {
  When: ({ time }) => dateTime(time),
  Who: ({ actor }) => h("bdi", actor),
  Did: ({ action }) => spaced(action),
  About: subject,
  Detail: ({ action, detail }) => (CODED_DETAIL.includes(action) ? spaced(detail) : detail),
};

export async function auditLog() {
  const fetchBefore = async (before) => {
    const { entries: rows, next } = await get("audit", { before });
    return { rows, next };
  };
  return page(
    {
      title: "Audit log",
      intro: "Who viewed, changed or erased what. Repeated views of one thing within ten minutes are listed once.",
    },
    h("div.card", pagedTable(COLUMNS, await fetchBefore(), fetchBefore)),
  );
}

function subject(entry) {
  if (entry.call_id) return callLink(entry);
  return callerLink(entry.caller) ?? (ABOUT_SOMEONE.includes(entry.action) && h("span.hint", "Since removed"));
}

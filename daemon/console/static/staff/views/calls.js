import { h } from "../../lib/dom.js";
import { download, get, withQuery } from "../api.js";
import { CALL_COLUMNS } from "../parts/call-list.js";
import { form } from "../parts/forms.js";
import { empty, page, tabs } from "../parts/page.js";
import { pagedTable } from "../parts/table.js";
import { NOT_HEALTHY, OUTCOMES } from "../words.js";

export async function calls({ query: { outcome = "" } }) {
  const fetchBefore = async (before) => {
    const { calls: rows, next } = await get("calls", { outcome, before });
    return { rows, next };
  };
  const first = await fetchBefore();
  const choices = Object.entries({ "": "All", ...OUTCOMES });
  const submit = () => download("export.csv", { outcome }, "voxscreen-calls.csv");
  return page(
    {
      title: "Calls",
      intro: NOT_HEALTHY,
      actions:
        first.rows.length > 0 && form({ label: "Export as CSV", busyLabel: "Exporting…", kind: "plain", submit }),
    },
    tabs(
      "Outcome",
      choices.map(([value, label]) => [label, withQuery("#/calls", { outcome: value }), value === outcome]),
    ),
    first.rows.length
      ? h("div.card", pagedTable(CALL_COLUMNS, first, fetchBefore))
      : empty(outcome ? "No calls with that outcome" : "No calls yet", "A call is listed here when it ends."),
  );
}

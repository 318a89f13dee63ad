import { fill, h } from "../../lib/dom.js";
import { form } from "./forms.js";

/** `columns` maps each heading to a function of the row. On a phone, a row becomes a block. */
export function table(columns, rows) {
  const headings = Object.keys(columns).map((heading) => h("th", { scope: "col" }, heading));
  return h(
    "table.list",
    h("thead", h("tr", headings)),
    h(
      "tbody",
      rows.map((row) => line(columns, row)),
    ),
  );
}

/** A table that grows. `first` and what `fetchMore(next)` gives are { rows, next }. */
export function pagedTable(columns, first, fetchMore) {
  const [element, footer] = [table(columns, first.rows), h("div.more")];
  let { next } = first;
  const submit = async () => {
    const more = await fetchMore(next);
    const lines = more.rows.map((row) => line(columns, row));
    element.tBodies[0].append(...lines);
    lines[0]?.querySelector("a")?.focus();
    if ((next = more.next) == null) fill(footer);
  };
  fill(footer, next != null && form({ label: "Show more", busyLabel: "Loading…", kind: "plain", submit }));
  return h("div", element, footer);
}

/** Redraws only when the data has changed, and then keeps the keyboard on the link that it was on. */
export function redrawing(draw) {
  const element = h("div");
  let drawn;
  const update = (data) => {
    if (drawn === (drawn = JSON.stringify(data))) return;
    const focused = element.contains(document.activeElement) && document.activeElement.href;
    fill(element, draw(data));
    [...element.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
  };
  return { element, update };
}

const line = (columns, row) =>
  h(
    "tr",
    Object.entries(columns).map(([heading, cell]) => h("td", { "data-label": heading }, cell(row))),
  );

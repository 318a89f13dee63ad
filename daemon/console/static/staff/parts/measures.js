import { h } from "../../lib/dom.js";
import { number } from "../format.js";
import { MEASURES } from "../words.js";
import { place } from "./gauge.js";
import { card } from "./page.js";

export const valueOf = (call, { key, trendOnly }) => (trendOnly ? call.measures.trends_only : call.measures)[key];
export const amount = (value, { digits, unit }) => `${number(value, digits)} ${unit}`;

/** Null when nothing was measured. */
export function measures(call, site) {
  const measured = MEASURES.filter((measure) => !measure.trendOnly && valueOf(call, measure) != null);
  if (!measured.length) return null;
  const headings = ["Measure", "This call", "Controls", "Compared"].map((text) => h("th", { scope: "col" }, text));
  const rows = measured.map((measure) => row(measure, valueOf(call, measure), site.control_ranges[measure.key]));
  return card(
    "Voice measures",
    h("table.measures", h("thead", h("tr", headings)), h("tbody", rows)),
    h(
      "p.hint",
      "The range holds 9 in 10 control callers, of both sexes. It is not a clinical cut-off: many people without Parkinson’s fall outside one or two.",
    ),
  );
}

function row(measure, value, range) {
  return h(
    "tr",
    h("th", { scope: "row" }, measure.name),
    h("td", amount(value, measure)),
    h("td", range ? range.map((edge) => number(edge, measure.digits)).join("–") : "Not known"),
    h("td", range && comparison(value, range)),
  );
}

/** The controls' range is the middle half of every bar. */
function comparison(value, [low, high]) {
  const bar = h("span.range", { "--at": place(0.25 + (0.5 * (value - low)) / (high - low || 1)) });
  return h("span.comparison", bar, value < low ? "Below" : value > high ? "Above" : "Within");
}

import { h } from "../../lib/dom.js";
import { get } from "../api.js";
import * as format from "../format.js";
import { CALL_COLUMNS } from "../parts/call-list.js";
import { eraseButton } from "../parts/decisions.js";
import { amount, valueOf } from "../parts/measures.js";
import { card, empty, page } from "../parts/page.js";
import { table } from "../parts/table.js";
import { trend } from "../parts/trend.js";
import * as words from "../words.js";

const { Patient: _, ...COLUMNS } = CALL_COLUMNS;

export async function caller({ query, user }) {
  const [history, site] = await Promise.all([get(`callers/${encodeURIComponent(query.id)}`), get("site")]);
  // A practice call filed under a real patient's id is not their voice.
  const synthetic = history.calls.every((call) => call.synthetic);
  const scored = history.calls.filter((call) => call.score != null && call.synthetic === synthetic).reverse();
  const actions = user.role === "admin" && eraseButton("patient", { caller: history.caller });
  return page(
    { title: "Patient", heading: format.callerName(history.caller), intro: summary(history), actions },
    scored.length ? trends(scored, site) : empty("No trends yet", "None of this patient’s calls has a score."),
    card(
      "Calls",
      table(COLUMNS, history.calls),
      history.total > history.calls.length && h("p.hint", `Only the latest ${history.calls.length} are shown.`),
    ),
  );
}

function summary({ total, aggregate }) {
  const all = `${format.counted(total, "call")}.`;
  if (aggregate?.score == null) return all;
  const together = `Taken together, the ${format.number(aggregate.calls)} scored by the same model give a score of ${format.score(aggregate.score)}`;
  return aggregate.calls > 1
    ? `${all} ${together}. That never raises an alert, and each call is another chance of a false one.`
    : all;
}

function trends(calls, site) {
  return h(
    "section.stack",
    h("h2", "Trends"),
    h(
      "p.hint",
      "Shaded: 9 in 10 control callers. Voices vary from day to day and line to line, so read little into small changes.",
    ),
    h(
      "div.trend-grid",
      scoreTrend(calls),
      words.MEASURES.map((measure) => measureTrend(calls, measure, site)),
    ),
  );
}

function scoreTrend(calls) {
  const { model_id, threshold } = calls.at(-1);
  const comparable = calls.filter((call) => call.model_id === model_id);
  const note = `Dashed: the threshold.${comparable.length < calls.length ? " Calls scored by other models are left out." : ""}`;
  return trend({
    name: "Score",
    points: pointsOf(comparable, (call) => call.score),
    text: format.score,
    leastSpan: 4,
    threshold,
    note,
  });
}

function measureTrend(calls, measure, site) {
  const measured = calls.filter((call) => valueOf(call, measure) != null);
  if (!measured.length) return null;
  const { route } = measured.at(-1);
  const comparable = measure.trendOnly ? measured.filter((call) => call.route === route) : measured;
  const range = site.control_ranges[measure.key];
  return trend({
    name: measure.name,
    points: pointsOf(comparable, (call) => valueOf(call, measure)),
    text: (value) => amount(value, measure),
    range: measure.trendOnly ? null : range,
    leastSpan: range ? range[1] - range[0] : valueOf(measured.at(-1), measure),
    note: measure.trendOnly && `The line shapes this, so only one kind is shown: ${words.route(route)}.`,
  });
}

const pointsOf = (calls, value) => calls.map((call) => ({ time: Date.parse(call.started_at), value: value(call) }));

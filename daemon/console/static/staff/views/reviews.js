import { h } from "../../lib/dom.js";
import { get } from "../api.js";
import * as format from "../format.js";
import { CALL_COLUMNS, callerLink } from "../parts/call-list.js";
import { statusBadge } from "../parts/decisions.js";
import { empty, page, tabs } from "../parts/page.js";
import { pagedTable, redrawing } from "../parts/table.js";
import { poll } from "../polling.js";

const REFRESH_SECONDS = 3;
const COLUMNS = {
  Call: ({ latest }) => CALL_COLUMNS.Call(latest),
  Status: ({ status, decided_by }) =>
    h("span.badges", statusBadge(status), decided_by && h("span.hint", `by ${decided_by}`)),
  Alerts: ({ alerts }) => format.number(alerts),
  Score: ({ latest }) => CALL_COLUMNS.Score(latest),
  Patient: ({ latest }) => callerLink(latest.caller),
  "Latest alert": ({ latest }) => format.dateTime(latest.started_at),
};

export async function reviews({ query, signal }) {
  const open = !query.closed;
  const fetchFrom = async (offset) => {
    const { reviews: rows, total } = await get("reviews", { open, offset });
    return { rows, next: offset + rows.length < total ? offset + rows.length : null };
  };
  const nothing = open
    ? ["No open reviews", "An alert appears here as soon as it is raised."]
    : ["No closed reviews yet"];
  const list = redrawing((first) =>
    first.rows.length ? h("div.card", pagedTable(COLUMNS, first, fetchFrom)) : empty(...nothing),
  );
  const refresh = async () => list.update(await fetchFrom(0));
  const [site] = await Promise.all([get("figures"), refresh()]);
  poll(signal, REFRESH_SECONDS, refresh);
  return page(
    { title: "Reviews", intro: "One for each patient with an alert. A repeat alert joins their open review." },
    tabs("Which reviews", [
      ["Open", "#/reviews", open],
      ["Closed", "#/reviews?closed=1", !open],
    ]),
    list.element,
    figures(site),
  );
}

function figures(site) {
  const { review, no_flag, not_assessable } = site.recent_calls;
  const assessed = review + no_flag;
  return h(
    "section.stack",
    h("h2", "At this site"),
    h(
      "div.tiles",
      predictiveValue(site),
      tile(
        "Alerts still unverified",
        format.number(site.unverified),
        "People with no diagnosis recorded, dismissed ones included. The more there are, the less the first figure can be trusted.",
      ),
      tile(
        `Flagged in ${site.recent_days} days`,
        assessed ? format.percent(review / assessed) : "No calls",
        `${format.counted(assessed, "call")} assessed, ${format.number(review)} flagged. ${format.number(not_assessable)} could not be assessed.`,
      ),
    ),
    h("p.hint", "Synthetic calls count in none of these figures, which cannot show how many people were missed."),
  );
}

function predictiveValue({ confirmed, ruled_out, predictive_value: share }) {
  const name = "Alerts that proved right";
  if (!share) return tile(name, "Not known", "The site’s own predictive value appears once a diagnosis is recorded.");
  const [value, low, high] = [share.value, share.low, share.high].map(format.percent);
  const of = format.counted(confirmed + ruled_out, "person", "people");
  return tile(
    name,
    `${format.number(confirmed)} of ${of}`,
    `A predictive value of ${value}, likely between ${low} and ${high} (95% interval).`,
  );
}

const tile = (name, figure, meaning) => h("div.card.tile", h("h3", name), h("p.figure", figure), h("p.hint", meaning));

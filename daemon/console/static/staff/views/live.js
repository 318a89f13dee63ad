import { h } from "../../lib/dom.js";
import { get } from "../api.js";
import { number } from "../format.js";
import { CALL_COLUMNS } from "../parts/call-list.js";
import { liveCard } from "../parts/live-card.js";
import { card, empty, notice, page, shadowNotice } from "../parts/page.js";
import { redrawing, table } from "../parts/table.js";
import { poll } from "../polling.js";

export const LIVE_SECONDS = 0.5;
const [RECENT_SECONDS, RECENT_CALLS] = [2, 5];

export async function live({ signal }) {
  const site = await get("site");
  const now = liveCards(site);
  const recent = redrawing((calls) => calls.length > 0 && card("Latest calls", table(CALL_COLUMNS, calls)));
  const refreshLive = async () => now.update(await get("live"));
  const refreshRecent = async () => recent.update((await get("calls", { limit: RECENT_CALLS })).calls);
  await Promise.all([refreshLive(), refreshRecent()]);
  poll(signal, LIVE_SECONDS, refreshLive);
  poll(signal, RECENT_SECONDS, refreshRecent);
  return page({ title: "Live calls" }, shadowNotice(site), now.element, recent.element);
}

function liveCards(site) {
  const [grid, cards] = [h("div.live-grid"), new Map()];
  const remark = redrawing(({ shown, total }) => {
    if (!total)
      return empty("No calls just now", "A call appears here as soon as it begins. You can leave this page open.");
    return (
      total > shown &&
      notice("caution", `Showing ${shown} of ${number(total)} live calls: those with alerts, then the newest.`)
    );
  });
  const update = ({ calls, total }) => {
    const present = new Set(calls.map((call) => call.call_id));
    for (const [id, { element }] of cards) if (!present.has(id) && cards.delete(id)) element.remove();
    for (const call of calls) {
      if (!cards.has(call.call_id))
        grid.append(cards.set(call.call_id, liveCard(call, site)).get(call.call_id).element);
      cards.get(call.call_id).update(call);
    }
    remark.update({ shown: calls.length, total });
  };
  return { element: h("div.stack", remark.element, grid), update };
}

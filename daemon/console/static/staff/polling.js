import { fill, h } from "../lib/dom.js";
import { sleep } from "../lib/time.js";
import { time } from "./format.js";

const failingSince = new Map();

/** A frozen page must not pass for a quiet one. */
export const connectionBanner = h("div", { role: "alert" });

/** Run `refresh` again and again, one run at a time, until the signal says that its screen has gone. */
export async function poll(signal, seconds, refresh) {
  while ((await sleep(seconds), !signal.aborted)) {
    const hasFailed = await refresh().then(
      () => false,
      () => true,
    );
    report(refresh, hasFailed);
  }
  report(refresh, false);
}

function report(refresh, hasFailed) {
  if (hasFailed === failingSince.has(refresh)) return;
  if (hasFailed) failingSince.set(refresh, Date.now());
  else failingSince.delete(refresh);
  document.body.classList.toggle("stale", failingSince.size > 0);
  fill(connectionBanner, failingSince.size > 0 && staleNotice(Math.min(...failingSince.values())));
}

const staleNotice = (since) =>
  h("p.notice.problem", `No connection since ${time(since)}. New calls and alerts are not being shown. Retrying…`);

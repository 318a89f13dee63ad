import { fill, focusHeading, h } from "../lib/dom.js";
import { ApiError } from "./api.js";
import { failure } from "./parts/page.js";
import { setScreenTitle } from "./title.js";
import { auditLog } from "./views/audit-log.js";
import { call } from "./views/call.js";
import { caller } from "./views/caller.js";
import { calls } from "./views/calls.js";
import { erase } from "./views/erase.js";
import { invite } from "./views/invite.js";
import { live } from "./views/live.js";
import { report } from "./views/report.js";
import { reviews } from "./views/reviews.js";
import { search } from "./views/search.js";
import { tokens } from "./views/tokens.js";
import { upload } from "./views/upload.js";

// A view takes { query, user, signal } and gives an element that has an h1. The signal aborts when it is left.
const VIEWS = new Map(
  Object.entries({
    "": live,
    reviews,
    calls,
    search,
    call,
    report,
    patient: caller,
    invite,
    upload,
    tokens,
    audit: auditLog,
    erase,
  }),
);
const SLOW_MS = 300;

export function showScreens(main, user, signedIn) {
  let present = new AbortController();

  async function show() {
    present.abort();
    present = new AbortController();
    const signal = AbortSignal.any([present.signal, signedIn]);
    const waiting = setTimeout(() => signal.aborted || fill(main, loading()), SLOW_MS);
    const screen = await load(user, signal).catch((error) => failure(error, show));
    clearTimeout(waiting);
    if (signal.aborted) return;
    fill(main, screen);
    setScreenTitle(screen.dataset.title);
    focusHeading(screen);
    scrollTo(0, 0);
  }

  addEventListener("hashchange", show, { signal: signedIn });
  show();
}

async function load(user, signal) {
  const [name, query] = location.hash.replace(/^#\/?/, "").split("?");
  if (!VIEWS.has(name)) throw new ApiError(404, "There is no such page.");
  return VIEWS.get(name)({ query: Object.fromEntries(new URLSearchParams(query)), user, signal });
}

const loading = () => h("p.empty", { role: "status" }, "Loading…");

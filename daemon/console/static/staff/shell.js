import { fill, focusHeading, h } from "../lib/dom.js";
import { get } from "./api.js";
import { number } from "./format.js";
import { button } from "./parts/forms.js";
import { brand } from "./parts/page.js";
import { connectionBanner, poll } from "./polling.js";
import { setNewReviews } from "./title.js";
import { searchBox } from "./views/search.js";
import { NOT_A_DIAGNOSIS, NOT_HEALTHY } from "./words.js";

const COUNT_SECONDS = 3;

export function shell(user, main, { signal, signOut }) {
  return [
    h(
      "header.top",
      h("button.skip", { onclick: () => focusHeading(main) }, "Skip to the page"),
      brand(),
      searchBox(),
      h("p.who", h("span", user.name), button("Sign out", signOut, "quiet")),
      navigation(user, signal),
    ),
    h("aside.banner", { "aria-label": "Connection" }, connectionBanner),
    main,
    h("footer", h("p", NOT_A_DIAGNOSIS, " ", NOT_HEALTHY)),
  ];
}

function navigation(user, signal) {
  const links = [
    h("a", { href: "#/" }, "Live"),
    h("a", { href: "#/reviews" }, "Reviews", newReviewCount(signal)),
    h("a", { href: "#/calls" }, "Calls"),
    h("a", { href: "#/invite" }, "Voice test"),
    h("a", { href: "#/upload" }, "Upload"),
  ];
  if (user.role === "admin") {
    links.push(
      h("a.apart", { href: "#/tokens" }, "Tokens"),
      h("a", { href: "#/audit" }, "Audit log"),
      h("a", { href: "#/erase" }, "Erase"),
    );
  }
  const markPresent = () => {
    for (const link of links) link.ariaCurrent = link.hash === (location.hash.split("?")[0] || "#/") ? "page" : null;
  };
  addEventListener("hashchange", markPresent, { signal });
  markPresent();
  return h("nav", { "aria-label": "Main" }, links);
}

function newReviewCount(signal) {
  const badge = h("span", { "aria-live": "polite", "aria-atomic": "true" });
  let shown;
  const refresh = async () => {
    const { count } = await get("reviews/new");
    if (count === shown || signal.aborted) return;
    shown = count;
    fill(badge, count > 0 && h("span.count", number(count), h("span.unseen", " new")));
    setNewReviews(count);
  };
  refresh().catch(() => {}); // the polling reports a failure that lasts
  poll(signal, COUNT_SECONDS, refresh);
  return badge;
}

import { h } from "../../lib/dom.js";
import { button } from "./forms.js";

/** `title` goes in the tab and the browser's history, so it never names a call. `heading` may. */
export function page({ title, heading = title, intro, actions }, ...content) {
  const words = h("div", h("h1", h("bdi", heading)), intro && h("p.intro", intro));
  return h(
    "div.page",
    { "data-title": title },
    h("div.page-head", words, actions && h("div.actions", actions)),
    content,
  );
}

export const card = (title, ...content) => h("section.card", h("h2", title), content);
export const empty = (title, advice) => h("div.empty", h("p", h("strong", title)), advice && h("p", advice));
export const notice = (kind, ...words) => h(`p.notice.${kind}`, words);
export const brand = () =>
  h("p.brand", h("img", { src: "static/icon.svg", alt: "", width: 28, height: 28 }), "voxscreen");

/** Rows of [name, value]. A row or a value that is missing is left out. */
export function facts(rows) {
  const given = rows.filter((row) => row?.[1]);
  return h(
    "dl.facts",
    given.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

export function failure(error, retry) {
  const title = { 403: "Not allowed", 404: "Not found" }[error.status];
  return page(
    { title: title ?? "This page could not be loaded" },
    h("p.notice.problem", { role: "alert" }, error.message),
    h("div.actions", title ? h("a.button", { href: "#/" }, "Go to live calls") : button("Try again", retry)),
  );
}

/** `choices` are [label, href, isPresent]. */
export function tabs(label, choices) {
  const links = choices.map(([text, href, isPresent]) => h("a", { href, "aria-current": isPresent && "true" }, text));
  return h("nav.tabs", { "aria-label": label }, links);
}

export const shadowNotice = (site) =>
  site.shadow && notice("caution", h("strong", "Shadow mode. "), "Calls are scored, but no alerts are raised.");

import { h } from "../../lib/dom.js";
import { post } from "../api.js";
import { go } from "../links.js";
import { CALL_COLUMNS } from "../parts/call-list.js";
import { card, empty, page } from "../parts/page.js";
import { table } from "../parts/table.js";

const PROMPT = "Patient’s id or reference";
const MOST_FOUND = 50;

// It may be a patient's id, so it lives only here: not in the address, the history or the browser's storage.
let text = "";

export function searchBox() {
  text = "";
  const input = h("input", {
    type: "search",
    "aria-label": PROMPT,
    placeholder: PROMPT,
    maxlength: 256,
    autocomplete: "off",
    spellcheck: "false",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    [text, input.value] = [input.value.trim(), ""];
    go("#/search");
  };
  return h("form.search", { role: "search", onsubmit }, input, h("button", "Search"));
}

export async function search() {
  if (!text)
    return page(
      { title: "Search" },
      empty("Type in the search box above", "A patient’s whole id, or any part of a reference."),
    );
  const { of_patient, by_reference } = await post("search", { text });
  return page(
    { title: "Search", intro: ["Results for ", h("strong", h("bdi", text))] },
    found("Calls of the patient with that id", of_patient),
    found("Calls with a matching reference", by_reference),
    !of_patient.length &&
      !by_reference.length &&
      empty(
        "Nothing found",
        "A patient’s id must be typed whole, with the same capitals and spaces as it was filed with.",
      ),
  );
}

const found = (title, calls) =>
  calls.length > 0 &&
  card(
    title,
    table(CALL_COLUMNS, calls),
    calls.length >= MOST_FOUND && h("p.hint", `Only the latest ${MOST_FOUND} are shown.`),
  );

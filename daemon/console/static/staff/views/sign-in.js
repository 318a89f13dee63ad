import { h } from "../../lib/dom.js";
import { checkbox, field, form } from "../parts/forms.js";
import { brand } from "../parts/page.js";
import { keepToken } from "../session.js";
import { NOT_A_DIAGNOSIS } from "../words.js";

export function signIn(start, problem) {
  const submit = ({ token = "", stay }) => {
    // A header can carry nothing else.
    if (!/^[ -~]+$/.test(token)) throw new Error("That is not a token. Check that it was copied whole.");
    keepToken(token, { acrossTabs: Boolean(stay) });
    return start();
  };
  return h(
    "div.card",
    brand(),
    h("h1", "Sign in"),
    problem && h("p.notice.problem", { role: "alert" }, problem),
    form(
      { label: "Sign in", submit },
      field("Your token", "token", {
        type: "password",
        required: true,
        autocomplete: "current-password",
        hint: "Your site’s administrator makes one for you.",
      }),
      checkbox("Stay signed in on this computer. Only if it is not shared.", "stay"),
    ),
    h("p.hint", NOT_A_DIAGNOSIS),
  );
}

import { fill, h } from "../../lib/dom.js";
import { get, post, remove } from "../api.js";
import { date } from "../format.js";
import { button, confirmFirst, copyOnce, field, form, radios } from "../parts/forms.js";
import { card, page } from "../parts/page.js";
import { redrawing, table } from "../parts/table.js";

const ROLES = {
  clinician: "Clinician: sees calls, decides reviews, makes test links",
  ingest: "Ingest: a phone system, which places calls and sees no results",
  admin: "Admin: all of that, with tokens, the audit log and erasing",
};

export async function tokens() {
  const list = redrawing((rows) =>
    rows.length ? table(columns(refresh), rows) : h("p.hint", "None yet. Only the daemon’s own admin token works."),
  );
  const refresh = async () => list.update((await get("tokens")).tokens);
  await refresh();
  const issued = h("div");
  const submit = async (holder, element) => {
    const { name, token } = await post("tokens", holder);
    element.reset();
    fill(issued, copyOnce(`The token for ${name}`, token))
      .querySelector("input")
      .focus();
    await refresh();
  };
  const name = field("Name", "name", { required: true, maxlength: 64, hint: "As the audit log will show it." });
  return page(
    {
      title: "Tokens",
      intro: "Give each person and each phone system their own, so that the audit log can tell them apart.",
    },
    h(
      "div.halves",
      card("New token", form({ label: "Make a token", submit }, name, radios("Role", "role", ROLES)), issued),
      card("In use", list.element),
    ),
  );
}

const columns = (refresh) => ({
  Name: ({ name }) => h("bdi.name", name),
  Role: ({ role }) => role,
  Made: ({ created_at }) => date(created_at),
  Action: ({ name }) => button("Revoke…", () => askToRevoke(name, refresh)),
});

function askToRevoke(name, refresh) {
  const submit = () => remove(`tokens/${encodeURIComponent(name)}`).then(refresh);
  confirmFirst(
    { title: `Revoke the token for ${name}?`, label: "Revoke", submit },
    h("p", "It stops working at once."),
  );
}

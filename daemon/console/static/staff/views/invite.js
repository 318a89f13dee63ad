import { fill, h } from "../../lib/dom.js";
import { get, post, remove } from "../api.js";
import { callerName, dateTime } from "../format.js";
import { copyOnce, form, patientFacts, patientFields } from "../parts/forms.js";
import { card, notice, page } from "../parts/page.js";
import { redrawing, table } from "../parts/table.js";

const LOCAL_HOST = /^(localhost|127\.[\d.]+|\[::1\])$/;

export async function invite() {
  const waiting = redrawing((links) =>
    links.length
      ? table(columns(refresh), links)
      : h("p.hint", "None. A link leaves this list when it is used or expires."),
  );
  const refresh = async () => waiting.update((await get("invitations")).invitations);
  const [site] = await Promise.all([get("site"), refresh()]);
  const issued = h("div");
  const submit = async (values, element) => {
    fill(issued); // so that one patient's link is never left standing under another's details
    const invitation = await post("invitations", patientFacts(values));
    element.reset();
    fill(issued, newLink(invitation, site)).querySelector("input").focus();
    await refresh();
  };
  return page(
    {
      title: "Guided voice test",
      intro:
        "Send a patient a link. On their own phone they consent, hold “aah” and read a short passage. They see no score.",
    },
    h(
      "div.halves",
      card(
        "New link",
        h("p.hint", "For adults who have no diagnosis of Parkinson’s and can read English."),
        form({ label: "Make a link", submit }, patientFields()),
        issued,
      ),
      card("Links not used yet", waiting.element),
    ),
  );
}

function newLink({ path, reference, expires_at }, site) {
  const base = site.public_url ?? location.origin + location.pathname;
  const link = new URL(base.replace(/\/$/, "") + path);
  const isUnreachable = link.protocol !== "https:" || LOCAL_HOST.test(link.hostname);
  return h(
    "div.stack",
    copyOnce(reference ? ["The patient’s link for ", h("bdi", reference)] : "The patient’s link", link.href),
    h("p", `It works once, until ${dateTime(expires_at)}.`),
    isUnreachable &&
      notice(
        "caution",
        "This link will not work on a phone, which needs an https address that it can reach. Ask your administrator.",
      ),
  );
}

const columns = (refresh) => ({
  For: ({ reference, caller }) => h("bdi.name", reference ?? (caller ? callerName(caller) : "No reference")),
  "Made by": (link) => link.made_by,
  Expires: (link) => dateTime(link.expires_at),
  Action: ({ id }) =>
    form({ label: "Cancel", kind: "plain", submit: () => remove(`invitations/${id}`).finally(refresh) }),
});

import { fill, h } from "../../lib/dom.js";

let fieldsMade = 0;

export const button = (label, onclick, kind) =>
  h(kind ? `button.${kind}` : "button", { type: "button", onclick }, label);

export function field(label, name, { hint, ...attributes } = {}) {
  const id = `field-${++fieldsMade}`;
  // Never completed: on a shared computer the browser would offer one patient's id to the next user.
  const defaults = { id, name, autocomplete: "off", spellcheck: "false", "aria-describedby": hint && `${id}-hint` };
  return h(
    "div.field",
    h("label", { for: id }, label),
    hint && h("p.hint", { id: `${id}-hint` }, hint),
    h("input", { ...defaults, ...attributes }),
  );
}

export const checkbox = (label, name, attributes) =>
  h("label.choice", h("input", { type: "checkbox", name, ...attributes }), h("span", label));

/** `choices` maps each value to its label. */
export function radios(legend, name, choices) {
  const options = Object.entries(choices).map(([value, label]) =>
    checkbox(label, name, { type: "radio", value, required: true }),
  );
  return h("fieldset", h("legend", legend), options);
}

/** `submit` gets the fields that were filled in, and the form. What it throws is shown. It runs once at a time. */
export function form({ label, busyLabel = label, kind = "primary", beside, submit }, ...fields) {
  const send = h(`button.${kind}`, label);
  const problem = h("div", { role: "alert" });
  const element = h("form", { onsubmit }, fields, problem, h("div.actions", send, beside));

  async function onsubmit(event) {
    event.preventDefault();
    if (send.ariaDisabled) return;
    // Not `disabled`, which would drop the keyboard's place.
    fill(send, busyLabel).ariaDisabled = "true";
    fill(problem);
    try {
      await submit(filledIn(element), element);
    } catch (error) {
      fill(problem, h("p.notice.problem", error.message));
    }
    fill(send, label).ariaDisabled = null;
  }

  return element;
}

function filledIn(element) {
  const entries = [...new FormData(element)].map(([name, value]) => [name, value.trim?.() ?? value]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ""));
}

/** Ask before something that cannot be undone. */
export function confirmFirst({ title, label, submit }, ...content) {
  const close = () => dialog.close();
  const submitAndClose = (values) => submit(values).then(close);
  const dialog = h(
    "dialog",
    { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() },
    h("h2", { id: "dialog-title" }, title),
    form({ label, kind: "danger", beside: button("Go back", close), submit: submitAndClose }, content),
  );
  // Enter, pressed once too often, must not do the deed.
  if (!dialog.querySelector("input")) dialog.querySelector("[type=button]").autofocus = true;
  addEventListener("hashchange", close, { once: true });
  document.body.append(dialog);
  dialog.showModal();
}

export const patientFields = () => [
  field("Patient’s id", "caller_id", {
    maxlength: 256,
    hint: "Links this to their other calls. Only a pseudonym of it is kept.",
  }),
  field("Reference", "reference", {
    maxlength: 256,
    hint: "Such as an appointment number. Other systems see it, so no names or phone numbers.",
  }),
  checkbox("This is practice, not a patient: leave it out of the site’s figures", "synthetic"),
];

export const patientFacts = ({ caller_id, reference, synthetic }) => ({
  caller_id,
  reference,
  synthetic: Boolean(synthetic),
});

/** A secret that the daemon shows once. */
export function copyOnce(label, secret) {
  const shown = field(label, "secret", {
    readonly: true,
    value: secret,
    hint: "Copy it now: it cannot be shown again.",
  });
  const said = h("span.hint", { role: "status" });
  const copy = async () => {
    shown.querySelector("input").select();
    const copied = await navigator.clipboard?.writeText(secret).then(
      () => true,
      () => false,
    );
    fill(said, copied ? "Copied." : "Selected. Copy it with the keyboard or the menu.");
  };
  return h("div.issued", shown, h("div.actions", button("Copy", copy), said));
}

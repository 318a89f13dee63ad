import { fill, h } from "../../lib/dom.js";
import { get, post } from "../api.js";
import { number } from "../format.js";
import { go, toCall } from "../links.js";
import { checkbox, field, form, patientFacts, patientFields } from "../parts/forms.js";
import { notice, page } from "../parts/page.js";

export async function upload({ signal }) {
  const { upload_bytes: most } = await get("site");
  const limit = `${number(most / 2 ** 20, most < 2 ** 20 ? 2 : 0)} MB`;
  const warned = h("div", { role: "status" });
  const submit = async (values, element) => {
    fill(warned);
    if (values.audio.size > most) throw new Error(`That file is larger than the limit of ${limit}.`);
    const { result, warnings } = await post("uploads", parts(values));
    element.reset();
    if (warnings.length)
      fill(warned, notice("caution", warnings.join(" "), " ", h("a", { href: toCall(result) }, "See the result")));
    else if (!signal.aborted) go(toCall(result));
  };
  const fields = [
    field("Recording", "audio", {
      type: "file",
      required: true,
      hint: `WAV, MP3, M4A and most other formats, up to ${limit}.`,
    }),
    field("Channel", "channel", {
      type: "number",
      min: 1,
      max: 64,
      hint: "Only where each speaker has their own: the patient’s, with 1 for the left.",
    }),
    patientFields(),
    checkbox("The patient has consented, and is the only person who speaks", "consent", { required: true }),
  ];
  return page(
    { title: "Upload a recording", intro: "It is screened like a call and then discarded: the audio is never stored." },
    h("div.card.narrow", form({ label: "Screen the recording", busyLabel: "Screening…", submit }, fields), warned),
  );
}

function parts(values) {
  const facts = {
    ...patientFacts(values),
    consent: Boolean(values.consent),
    channel: values.channel && Number(values.channel),
  };
  const body = new FormData();
  body.append("facts", JSON.stringify(facts));
  // The file's own name is often the patient's.
  body.append("audio", values.audio, "recording");
  return body;
}

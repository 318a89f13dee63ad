import { fill, h } from "../../lib/dom.js";
import { ApiError } from "../api.js";
import { counted } from "../format.js";
import { askToErase } from "../parts/decisions.js";
import { field, form } from "../parts/forms.js";
import { notice, page } from "../parts/page.js";

export function erase({ user }) {
  if (user.role !== "admin") throw new ApiError(403, "Only an admin can erase a patient.");
  const said = h("div", { role: "status" });
  const submit = ({ caller_id }, element) =>
    askToErase("patient", { caller_id }, ({ calls }) => {
      element.reset();
      fill(
        said,
        calls
          ? notice("done", `Erased, with ${counted(calls, "call")}.`)
          : notice("caution", "No calls were held under that id. Check how it is written."),
      );
    });
  return page(
    {
      title: "Erase a patient",
      intro:
        "Removes their calls, reviews, events and test links. A call that was filed with no id is erased from its own page.",
    },
    h(
      "div.card.narrow",
      form(
        { label: "Erase…", kind: "danger", submit },
        field("Patient’s id", "caller_id", { required: true, maxlength: 256 }),
      ),
      said,
    ),
  );
}

// A patient's id never appears in one of these: only call ids and pseudonyms do.

import { withQuery } from "./api.js";

export const toCall = (call) => withQuery("#/call", { id: call.call_id });
export const toReport = (call) => withQuery("#/report", { id: call.call_id });
export const toCaller = (pseudonym) => withQuery("#/patient", { id: pseudonym });

/** Show a screen, afresh if it is the present one. */
export function go(hash = location.hash) {
  if (hash === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = hash;
}

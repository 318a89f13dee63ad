import { h } from "../lib/dom.js";
import { token } from "./session.js";

const READ_TIMEOUT_MS = 15_000;

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const get = async (path, query = {}) =>
  (await send(withQuery(path, query), { signal: AbortSignal.timeout(READ_TIMEOUT_MS) })).json();

export async function post(path, body) {
  const response = await send(path, { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

export const remove = (path) => send(path, { method: "DELETE" });

/** A plain link could not carry the token. */
export async function download(path, query, name) {
  const address = URL.createObjectURL(await (await send(withQuery(path, query))).blob());
  h("a", { href: address, download: name }).click();
  URL.revokeObjectURL(address);
}

export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

async function send(path, options = {}) {
  const headers = { Authorization: `Bearer ${token()}` };
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new ApiError(0, "The screening service cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("token-refused"));
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.error ?? `The screening service answered ${response.status}.`);
}

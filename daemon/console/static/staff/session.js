// The token is never a cookie, so the browser cannot be made to send it on another site's behalf.

const KEY = "voxscreen-token";

export const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function keepToken(value, { acrossTabs = false } = {}) {
  forgetToken();
  (acrossTabs ? localStorage : sessionStorage).setItem(KEY, value);
}

export function forgetToken() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

/** Take the token out of a login link, and out of the address bar. */
export function takeLoginLink() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!linked) return false;
  keepToken(linked);
  history.replaceState(null, "", location.pathname);
  return true;
}

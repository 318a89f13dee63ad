import { fill, focusHeading, h } from "../lib/dom.js";
import { get } from "./api.js";
import { failure } from "./parts/page.js";
import { showScreens } from "./router.js";
import { forgetToken, takeLoginLink, token } from "./session.js";
import { shell } from "./shell.js";
import { signIn } from "./views/sign-in.js";

let signedIn = new AbortController();

async function start() {
  signedIn.abort();
  signedIn = new AbortController();
  if (!token()) return askForToken();
  try {
    const user = await get("me");
    if (user.role === "ingest") return askForToken("That token is for a phone system, and cannot read results.");
    const main = h("main", { id: "main" });
    fill(document.body, shell(user, main, { signal: signedIn.signal, signOut: () => askForToken() }));
    showScreens(main, user, signedIn.signal);
  } catch (error) {
    if (error.status !== 401) showAlone(failure(error, start));
  }
}

function askForToken(problem) {
  signedIn.abort();
  forgetToken();
  showAlone(signIn(start, problem));
}

function showAlone(screen) {
  document.title = "voxscreen";
  fill(document.body, h("main.alone", screen));
  focusHeading(screen);
}

addEventListener("token-refused", () => askForToken("That token is not valid. It may have been revoked."));
addEventListener("hashchange", () => takeLoginLink() && start());
// Signing out in one tab signs out the others that shared its token.
addEventListener("storage", () => token() || askForToken());
takeLoginLink();
start();

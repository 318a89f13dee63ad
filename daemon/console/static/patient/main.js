import { h } from "../lib/dom.js";
import { offerToReconnect, showEnding } from "./endings.js";
import { Line } from "./line.js";
import { askConsent, checkMicrophone } from "./preparation.js";
import { show } from "./screen.js";
import { runTasks } from "./tasks.js";

const link = location.hash.slice(1);

/** Gives the name of the ending to show. */
async function takeTest() {
  if (!(await isLinkUsable())) return "bad_link";
  if (!(await askConsent())) return "declined";
  const microphone = await checkMicrophone();
  try {
    for (;;) {
      const ending = await call(microphone);
      if (ending) return ending;
      await offerToReconnect();
    }
  } finally {
    microphone.close();
  }
}

async function isLinkUsable() {
  for (;;) {
    show({ title: "One moment…" });
    const response = await fetch("v1/guided/check", { method: "POST", body: JSON.stringify({ link }) }).catch(
      () => null,
    );
    if (response && response.status < 500) return response.ok && (await response.json()).usable;
    await offerToReconnect();
  }
}

/** Null if the call never connected, which leaves the link usable. */
async function call(microphone) {
  show({ title: "Connecting…" });
  const line = new Line(microphone);
  try {
    const failure = await Promise.race([line.connect(link, microphone.capture).catch(() => "lost"), line.closed]);
    if (failure) return failure === "bad_link" ? failure : null;
    return await converse(line, microphone);
  } finally {
    line.close();
  }
}

async function converse(line, microphone) {
  const stop = h("button.quiet", "Stop and withdraw my consent");
  const footer = document.body.appendChild(h("footer", stop));
  let isOver = false;
  // A task that is under way when the call ends must not draw over the ending.
  const showUnlessOver = (screen) => (isOver ? new Promise(() => {}) : show(screen));
  const ending = await Promise.race([
    runTasks(showUnlessOver, line, microphone).then((wasHeard) => (wasHeard ? "finish" : "unheard")),
    new Promise((resolve) => stop.addEventListener("click", () => resolve("withdraw"))),
    line.closed.then(() => "cut_off"),
  ]);
  isOver = true;
  footer.remove();
  if (ending === "cut_off") return ending;
  show({ title: "One moment…" });
  line.end(ending === "withdraw" ? "withdraw" : "finish");
  return (await line.closed) === "ended" ? ending : "cut_off";
}

// A new link, pasted into the same tab, differs only in its fragment.
addEventListener("hashchange", () => location.reload());
showEnding(await takeTest());

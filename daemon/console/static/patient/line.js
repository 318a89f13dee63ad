import { sleep } from "../lib/time.js";

const CONNECT_SECONDS = 20;
// The last of the sound travels apart from the message that follows it, and must arrive first.
const TRAILING_SECONDS = 0.8;

/** The patient's call: audio by WebRTC, and the steps by a WebSocket. Silence is sent between steps. */
export class Line {
  #peer = new RTCPeerConnection({ iceServers: [] });
  #socket = new WebSocket(new URL("v1/guided", location.href.replace(/^http/, "ws")));
  #waiting = new Map();
  #track;

  /** Resolves when the call is over, with the daemon's last word ("ended", "bad_link", "unavailable") or "lost". */
  closed = new Promise((resolve) => {
    for (const word of ["ended", "bad_link", "unavailable"]) this.#waiting.set(word, () => resolve(word));
    this.#socket.addEventListener("close", () => resolve("lost"));
    this.#peer.addEventListener(
      "connectionstatechange",
      () => this.#peer.connectionState === "failed" && resolve("lost"),
    );
  });

  constructor(microphone) {
    this.#track = microphone.track.clone();
    this.#track.enabled = false;
    this.#track.addEventListener("ended", () => this.close());
    this.#socket.addEventListener("message", ({ data }) => {
      const message = JSON.parse(data);
      this.#waiting.get(message.type)?.(message);
    });
  }

  /** Resolves only once sound can flow. If it cannot, `closed` does. */
  async connect(link, capture) {
    const givingUp = setTimeout(() => this.close(), 1000 * CONNECT_SECONDS);
    const opened = new Promise((resolve) => this.#socket.addEventListener("open", resolve));
    this.#peer.addTransceiver(this.#track, { direction: "sendonly" });
    await Promise.all([this.#peer.setLocalDescription(), opened]);
    const { sdp } = await this.#ask(
      { type: "start", link, consent: true, capture, offer: this.#peer.localDescription.sdp },
      "answer",
    );
    await this.#peer.setRemoteDescription({ type: "answer", sdp });
    while (this.#peer.connectionState !== "connected") {
      await new Promise((resolve) => this.#peer.addEventListener("connectionstatechange", resolve, { once: true }));
    }
    clearTimeout(givingUp);
  }

  /** `kind` is "vowel" or "speech". */
  begin(kind) {
    this.#send({ type: kind });
    this.#track.enabled = true;
  }

  /** Ends the step, and says whether it gave enough voice. */
  async verdict() {
    this.#track.enabled = false;
    await sleep(TRAILING_SECONDS);
    return (await this.#ask({ type: "check" }, "verdict")).verdict;
  }

  /** `how` is "finish" or "withdraw". */
  end(how) {
    this.#track.enabled = false;
    this.#send({ type: how });
  }

  close() {
    this.#track.stop();
    this.#socket.close();
    this.#peer.close();
  }

  #send(message) {
    this.#socket.send(JSON.stringify(message));
  }

  #ask(message, answerType) {
    this.#send(message);
    return new Promise((resolve) => this.#waiting.set(answerType, resolve));
  }
}

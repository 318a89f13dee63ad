// A browser's processing changes every voice measure but mean pitch, so all of it is asked off.
const UNPROCESSED = { autoGainControl: false, noiseSuppression: false, echoCancellation: false };
const [QUIETEST_DB, LOUDEST_DB] = [-65, -10];

export class Microphone {
  static async open() {
    // Made while the tap still counts as a gesture, or Safari leaves it suspended.
    const context = new AudioContext();
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ audio: { ...UNPROCESSED, channelCount: 1 } });
      return new Microphone(context, stream);
    } catch (error) {
      context.close();
      throw error;
    }
  }

  #context;
  #source;
  #analyser;

  constructor(context, stream) {
    [this.track] = stream.getAudioTracks();
    this.#context = context;
    this.#analyser = context.createAnalyser();
    this.#source = context.createMediaStreamSource(stream);
    this.#source.connect(this.#analyser);
  }

  /** What the browser says that it did, which may not be what was asked. */
  get capture() {
    const settings = this.track.getSettings();
    const state = (name) => (settings[name] === undefined ? null : Boolean(settings[name]));
    return {
      auto_gain_control: state("autoGainControl"),
      noise_suppression: state("noiseSuppression"),
      echo_cancellation: state("echoCancellation"),
    };
  }

  /** From 0 to 1. */
  get level() {
    const samples = new Float32Array(this.#analyser.fftSize);
    this.#analyser.getFloatTimeDomainData(samples);
    const decibels = 10 * Math.log10(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length);
    return Math.min(Math.max((decibels - QUIETEST_DB) / (LOUDEST_DB - QUIETEST_DB), 0), 1);
  }

  close() {
    this.track.stop();
    this.#context.close();
  }
}

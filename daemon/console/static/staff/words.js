// The daemon's codes, in the words that staff read.

export const NOT_HEALTHY = "“No flag” does not mean healthy: many people with Parkinson’s are not flagged.";
export const NOT_A_DIAGNOSIS = "A screening aid for research. It is not a diagnosis, and not a medical device.";

/** A code that this page does not know yet is still shown. */
const wordsFor = (table) => (code) => table[code] ?? code.replaceAll("_", " ");

export const OUTCOMES = { review: "Review", no_flag: "No flag", not_assessable: "Not assessable" };

export const status = wordsFor({
  new: "New",
  acknowledged: "Acknowledged",
  dismissed: "Dismissed",
  confirmed: "Parkinson’s diagnosed",
  ruled_out: "Parkinson’s ruled out",
});

export const reason = wordsFor({
  no_audio: "no sound arrived",
  too_little_voice: "too little voice",
  no_consent: "no consent was recorded",
  consent_withdrawn: "consent was withdrawn",
  known_diagnosis: "already diagnosed",
  under_18: "the caller is under 18",
  mixed_audio: "both sides of the call were mixed",
  bad_input: "the audio could not be read",
  interrupted: "the call was interrupted",
  shadow_mode: "shadow mode, which raises no alerts",
  voided: "voided by staff",
  tone: "ringing or other tones",
  too_noisy: "background noise",
  clipping: "distortion from loud sound",
  packet_loss: "the line broke up",
  repeated_syllables: "repeated syllables, not speech",
  hesitation: "hesitations",
  unfamiliar_audio: "sound unlike the model’s training",
  overload: "the service was overloaded",
  model_error: "the model failed",
});

export const route = wordsFor({
  guided: "Guided test",
  upload: "Uploaded recording",
  websocket: "Audio stream",
  whip: "Browser call",
  audiosocket: "Phone (Asterisk)",
  asterisk: "Phone (Asterisk)",
  freeswitch: "Phone (FreeSWITCH)",
  jambonz: "Phone (jambonz)",
  siprec: "Phone (SIPREC)",
  twilio: "Phone (Twilio)",
});

export const VOID_CAUSES = {
  someone_else_spoke: "A carer, interpreter or someone else spoke",
  already_diagnosed: "The patient is already diagnosed",
  wrong_patient: "It was filed under the wrong patient",
  other: "Another reason",
};

const streamSource = wordsFor({
  network: "overall sound",
  pitch_spread: "flatness of pitch",
});

export function stream(name) {
  const [kind, source] = name.split(".");
  return `${kind === "vowel" ? "Held vowel" : "Speech"}: ${streamSource(source)}`;
}

/** `trendOnly` measures are shaped by the line, so they are never set beside other people's. */
export const MEASURES = [
  { key: "pitch_spread_semitones", name: "Pitch variation", unit: "semitones", digits: 1 },
  { key: "pitch_hz", name: "Average pitch", unit: "Hz", digits: 0 },
  { key: "syllables_per_second", name: "Speaking rate", unit: "syllables/s", digits: 1 },
  { key: "pauses_per_minute", name: "Pauses", unit: "a minute", digits: 0 },
  { key: "mean_pause_seconds", name: "Pause length", unit: "s", digits: 2 },
  { key: "phonation_seconds", name: "Longest held vowel", unit: "s", digits: 1 },
  { key: "cpps_db", name: "Clarity (CPPS)", unit: "dB", digits: 1, trendOnly: true },
  { key: "hnr_db", name: "Harmonics to noise", unit: "dB", digits: 1, trendOnly: true },
  { key: "jitter_percent", name: "Jitter", unit: "%", digits: 2, trendOnly: true },
  { key: "shimmer_percent", name: "Shimmer", unit: "%", digits: 1, trendOnly: true },
  { key: "tremor_percent", name: "Tremor", unit: "%", digits: 2, trendOnly: true },
];

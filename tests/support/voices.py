"""Synthetic callers, for tests that must run without the corpora."""

import wave
from dataclasses import replace

import numpy as np

from voxscreen.models.telephone import SAMPLE_RATE, samples_in
from voxscreen.pipelines.audio.synthetic import SyntheticVoice, synthetic_call

LIVELY = SyntheticVoice(intonation=3.5)
MONOTONE = SyntheticVoice(intonation=0.5)


def silence(seconds):
    return np.zeros(samples_in(seconds), np.int16)


def write_wav(path, samples, sample_rate=SAMPLE_RATE):
    """`samples` is int16, either mono or (samples, channels)."""
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.size // len(samples), 2, sample_rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return path


def write_corpus(folder, speakers=16):
    """A corpus whose "patients" are breathier and flatter than its controls. Returns the manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["path,speaker,label,age,sex"]
    for number in range(speakers):
        is_patient = number % 2
        voice = SyntheticVoice(
            pitch_hz=105 + 7 * (number // 2 % 12),
            intonation=1.2 if is_patient else 3,
            breathiness=0.15 if is_patient else 0.03,
            seed=number,
        )
        write_wav(folder / f"{number}.wav", synthetic_call(voice))
        rows.append(
            f"{number}.wav,s{number},{'pd' if is_patient else 'healthy'},{55 + number % 20},{'FM'[number // 2 % 2]}"
        )
    (folder / "manifest.csv").write_text("\n".join(rows) + "\n")
    return folder / "manifest.csv"


def talk(voice, sentences=3):
    """Enough speech for an outcome. With the bundled model, MONOTONE's raises an alert and LIVELY's does not."""
    parts = [replace(voice, seed=number).speech(4) for number in range(sentences)]
    return np.concatenate([piece for part in parts for piece in (part, silence(0.7))])

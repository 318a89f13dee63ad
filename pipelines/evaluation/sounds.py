"""Calls with nobody on them, which must never get an outcome."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from ...models.errors import InputError
from ...models.telephone import SAMPLE_RATE, Pcm, samples_in
from ..audio.codecs import round_trip
from ..audio.cutter import cut_recording
from ..audio.files import read_recording
from ..screening.files import find_recordings
from ..screening.results import Outcome, Result
from ..training.phone_line import at_level
from .intervals import SEED, Numbers
from .table import Row, Table
from .trial import Judge

SECONDS = 30
LEVEL_DBFS = -20
DTMF_ROWS, DTMF_COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477)
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11, 12)


def read_background(folder: Path) -> dict[str, Pcm]:
    sounds: dict[str, Pcm] = {}
    for path in find_recordings([folder]):
        try:
            sounds[path.stem if path.stem not in sounds else f"{path.stem} {len(sounds)}"] = read_recording(path, 1)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return sounds


def generated_sounds() -> dict[str, Pcm]:
    random = np.random.default_rng(SEED)
    hiss = random.normal(size=samples_in(SECONDS))
    keys = zip(random.choice(DTMF_ROWS, 100), random.choice(DTMF_COLUMNS, 100), strict=True)
    notes = zip(random.choice(MAJOR_SCALE, 100), random.choice([0.25, 0.5, 1], 100), strict=True)
    waveforms = {
        "white noise": hiss,
        "rumble": lfilter([1], [1, -0.98], hiss),
        "ringback, Europe": _cadence([(425,)], 1, 4),
        "ringback, North America": _cadence([(440, 480)], 2, 4),
        "DTMF": _cadence(keys, 0.15, 0.1),
        "melody": np.concatenate([_note(220 * 2 ** (step / 12), seconds) for step, seconds in notes]),
    }
    sounds = {name: at_level(np.resize(each, len(hiss)), LEVEL_DBFS) for name, each in waveforms.items()}
    return {"silence": np.zeros(len(hiss), np.int16)} | sounds


def non_voice(judges: Sequence[Judge], background: Mapping[str, Pcm]) -> Table:
    sounds = {f"{name} (generated)": each for name, each in generated_sounds().items()} | dict(background)
    segmentation = judges[0].manifest.segmentation
    calls = [(name, cut_recording(round_trip(each, "mulaw"), segmentation)) for name, each in sounds.items()]
    results = zip(*(judge.screen(calls) for judge in judges), strict=True)
    return Table(
        "Silence, noise, music and tones",
        "Each sound is one call. Where there are folds, the worst of their outcomes is shown.",
        [{"sound": name} | _worst(each) for name, each in zip(sounds, results, strict=True)],
    )


def _worst(results: Sequence[Result]) -> Row:
    worst = max(results, key=lambda result: (result.outcome is Outcome.REVIEW, not result.reason))
    return {"outcome": worst.outcome.replace("_", " "), "reason": (worst.reason or "").replace("_", " ")}


def _tone(hertz: float, seconds: float) -> Numbers:
    return np.sin(2 * np.pi * hertz * np.arange(samples_in(seconds)) / SAMPLE_RATE)


def _cadence(chords: Iterable[Iterable[float]], on: float, off: float) -> Numbers:
    tones = (np.sum([_tone(hertz, on) for hertz in chord], axis=0) for chord in chords)
    return np.concatenate([np.pad(tone, (0, samples_in(off))) for tone in tones])


def _note(hertz: float, seconds: float) -> Numbers:
    """Rich in harmonics and in a voice's range of pitch, so that it is not simply a tone."""
    sound = np.sum([_tone(harmonic * hertz, seconds) / harmonic for harmonic in range(1, 8)], axis=0)
    return np.asarray(sound * np.exp(-np.linspace(0, 2.5, len(sound))))

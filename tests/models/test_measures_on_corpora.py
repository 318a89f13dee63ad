"""A call's measures against Praat's, and down phone lines. With `-s`, prints the figures of docs/voice-measures.md."""

import os
from collections import defaultdict

import numpy as np
import pytest
from scipy.signal import butter, sosfilt
from scipy.stats import spearmanr

from tests.support import praat
from voxscreen.models.telephone import SAMPLE_RATE, samples_in, to_floats, to_pcm
from voxscreen.pipelines.audio.codecs import round_trip
from voxscreen.pipelines.audio.cutter import cut_recording
from voxscreen.pipelines.audio.files import read_recording
from voxscreen.pipelines.audio.settings import Segmentation
from voxscreen.pipelines.audio.windows import Window
from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.screening.voice_measures import MeasureGatherer

# Praat remarks on vowels that have no silence around them.
pytestmark = pytest.mark.filterwarnings("ignore:The loudest and softest part")

SOURCES = {"speech": ("ipvs", "librispeech"), "vowel": ("ipvs", "uams", "voiced")}
# Praat is slow, so the default is a small sample.
SPEAKERS_A_CORPUS = int(os.environ.get("PRAAT_SPEAKERS", "12"))
LONGEST_SECONDS = 20
# For each measure: the task, the least rank correlation with Praat, and the largest median difference.
AGREEMENT = {
    "pitch_hz": ("speech", 0.75, 9),
    "pitch_spread_semitones": ("speech", 0.6, 0.6),
    "syllables_per_second": ("speech", 0.5, 0.4),
    "pauses_per_minute": ("speech", 0.45, 13),
    "mean_pause_seconds": ("speech", 0.25, 0.2),
    "phonation_seconds": ("vowel", 0.9, 0.15),
    "cpps_db": ("vowel", 0.9, 0.6),
    "jitter_percent": ("vowel", 0.8, 0.06),
    "shimmer_percent": ("vowel", 0.8, 0.7),
    "hnr_db": ("vowel", 0.85, 3),
    "tremor_percent": ("vowel", 0.7, 0.08),
}


def handset(samples):
    return to_pcm(sosfilt(butter(4, [300, 3400], "band", fs=SAMPLE_RATE, output="sos"), to_floats(samples)))


def noisy(samples):
    waveform = to_floats(samples)
    return to_pcm(waveform + np.random.default_rng(0).normal(0, waveform.std() / 10, len(waveform)))


LINES = {
    "G.711": lambda samples: round_trip(samples, "mulaw"),
    "Opus": lambda samples: round_trip(samples, "opus"),
    "300-3400 Hz": handset,
    "noise 20 dB down": noisy,
}


def windows_of(samples, task):
    cuts = cut_recording(samples, Segmentation(), vowel_prompted=task == "vowel")
    return [cut for cut in cuts if isinstance(cut, Window) and cut.kind == task]


def measures_of(windows):
    gatherer = MeasureGatherer()
    for window in windows:
        gatherer.add(window)
    return gatherer.measures().flattened()


def praat_window(window):
    sound = praat.sound_of(to_floats(window.samples))
    if window.kind == "vowel":
        return praat.phonation_measures(sound)
    return praat.pitch_measures(sound) | {"syllables_per_second": praat.syllable_rate(sound)}


def praat_call(samples, windows):
    """Timing is from the whole recording. The rest is averaged over the same windows as ours."""
    each, weights = [praat_window(window) for window in windows], [window.seconds for window in windows]
    sound = praat.sound_of(to_floats(samples))
    sounds, silences = praat.intervals(sound, shortest_silence=0.2)
    pauses = [silence for silence in silences if silence < 2]
    return {name: np.average([values[name] for values in each], weights=weights) for name in each[0]} | {
        "pauses_per_minute": 60 * len(pauses) / (sum(sounds) + sum(pause for pause in pauses if pause < 0.5)),
        "mean_pause_seconds": np.mean(pauses) if pauses else np.nan,
        "phonation_seconds": max(sounds),
    }


def first_recordings(folder, task):
    """One each, of the corpus's first speakers."""
    firsts = {}
    for recording in read_corpora([folder]):
        if recording.task == task:
            firsts.setdefault(recording.speaker, recording)
    return list(firsts.values())[:SPEAKERS_A_CORPUS]


@pytest.fixture(scope="module")
def measured(corpora):
    """For each task, each recording's measures: ours, Praat's, and ours down each line."""
    measured = defaultdict(list)
    for task, names in SOURCES.items():
        for recording in (each for name in names for each in first_recordings(corpora / name, task)):
            samples = read_recording(recording.path)[: samples_in(LONGEST_SECONDS)]
            if windows := windows_of(samples, task):
                lines = {name: measures_of(windows_of(line(samples), task)) for name, line in LINES.items()}
                measured[task].append({"ours": measures_of(windows), "Praat": praat_call(samples, windows), **lines})
    return measured


def pairs(measured, name, other):
    calls = measured[AGREEMENT[name][0]]
    values = np.array([[call[source].get(name, np.nan) for source in ("ours", other)] for call in calls])
    return values[np.isfinite(values).all(axis=1)].T


@pytest.mark.parametrize("name", AGREEMENT)
def test_measure_agrees_with_praat(measured, name):
    task, least_correlation, largest_difference = AGREEMENT[name]
    ours, theirs = pairs(measured, name, "Praat")
    correlation, difference = spearmanr(ours, theirs).statistic, np.median(np.abs(ours - theirs))
    figures = (np.median(ours), np.median(theirs), difference, correlation)
    print(f"\n{name} | {len(ours)} |", " | ".join(f"{figure:.2f}" for figure in figures))  # noqa: T201
    assert len(ours) > 0.8 * len(SOURCES[task]) * SPEAKERS_A_CORPUS
    assert correlation > least_correlation
    assert difference < largest_difference


@pytest.mark.parametrize("name", AGREEMENT)
def test_measure_keeps_its_ranking_through_g711(measured, name):
    lines = {line: pairs(measured, name, line) for line in LINES}
    cells = (
        f"{np.median(after - before):+.2f} ({spearmanr(before, after).statistic:.2f})"
        for before, after in lines.values()
    )
    print(f"\n{name} |", " | ".join(cells))  # noqa: T201
    assert spearmanr(*lines["G.711"]).statistic > 0.85

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.support.voices import LIVELY
from voxscreen.models.telephone import to_floats, to_pcm
from voxscreen.pipelines.audio.codecs import round_trip
from voxscreen.pipelines.audio.cutter import cut_recording
from voxscreen.pipelines.audio.files import read_recording
from voxscreen.pipelines.audio.settings import Segmentation
from voxscreen.pipelines.audio.windows import Window
from voxscreen.pipelines.screening.offline import screen_calls

TIME = np.arange(12 * 8000) / 8000
RANDOM = np.random.default_rng(0)
HOLD_MUSIC = Path("/usr/share/asterisk/moh")


def tones(*hertz):
    return sum(np.sin(2 * np.pi * np.multiply(each, TIME)) for each in hertz) * 0.2 / len(hertz)


def steps(choices, seconds):
    return np.repeat(RANDOM.choice(choices, len(TIME)), round(8000 * seconds))[: len(TIME)]


NOT_VOICES = {
    "ringback": (tones(440, 480) * (TIME % 6 < 2), "tone"),
    "European ringback": (tones(425) * (TIME % 5 < 1), "tone"),
    "DTMF": (tones(steps([697, 770, 852], 0.2), steps([1209, 1336], 0.2)) * (TIME % 0.2 < 0.1), "tone"),
    "mains hum": (tones(100, 200, 300, 400, 500), "tone"),
    "melody": (
        tones(*np.outer([1, 2, 3, 4, 5], steps([220, 247, 262, 330], 0.25))) * np.exp(-TIME % 0.25 * 6),
        "music",
    ),
    "white noise": (RANDOM.normal(0, 0.1, len(TIME)), "too_noisy"),
    "clipped speech": (to_floats(LIVELY.speech(12)) * 40, "clipping"),
}


def result_of(model, samples):
    cuts = cut_recording(round_trip(samples, "mulaw"), model.manifest.segmentation)
    return screen_calls(model.manifest, model.engine, [cuts])[0].result("call")


@pytest.mark.parametrize("name", NOT_VOICES)
def test_what_is_not_a_usable_voice_is_refused_with_its_reason(model, name):
    waveform, reason = NOT_VOICES[name]
    result = result_of(model, to_pcm(waveform))
    assert (result.outcome, result.reason, result.score) == ("not_assessable", reason, None)


def test_real_hold_music_gets_no_outcome(model):
    tracks = sorted(HOLD_MUSIC.glob("*.wav")) or pytest.skip("asterisk-moh-opsound-wav is not installed")
    assert {result_of(model, read_recording(track)).outcome for track in tracks} == {"not_assessable"}


def test_real_noise_and_music_get_no_outcome(model, corpora):
    outcomes = [result_of(model, read_recording(path)).outcome for path in (corpora / "background").glob("*.flac")]
    assert set(outcomes) == {"not_assessable"}


def test_real_vowels_speech_and_syllables_are_told_apart(corpora):
    verdicts = {task: Counter() for task in ("vowel", "speech", "ddk")}
    with (corpora / "ipvs/manifest.csv").open() as file:
        for row in csv.DictReader(file):
            for cut in cut_recording(read_recording(corpora / "ipvs" / row["path"])[:160000], Segmentation()):
                verdicts[row["task"]][cut.kind if isinstance(cut, Window) else cut.reason] += cut.seconds
    share = {
        (task, verdict): seconds / found.total()
        for task, found in verdicts.items()
        for verdict, seconds in found.items()
    }
    assert share["vowel", "vowel"] > 0.9
    assert share["speech", "speech"] > 0.9
    assert share["ddk", "repeated_syllables"] > 0.8
    assert share.get(("speech", "vowel"), 0) == 0

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.checkpoints import small_recipe
from tests.support.voices import silence
from voxscreen.models.telephone import to_floats
from voxscreen.pipelines.audio.codecs import Codec, round_trip
from voxscreen.pipelines.audio.synthetic import SyntheticVoice
from voxscreen.pipelines.training.examples import prepare_examples
from voxscreen.pipelines.training.phone_line import add_noise, room_tone, transmit
from voxscreen.pipelines.training.recipe import PhoneLine

SPEECH = SyntheticVoice().speech(3)[:16000]
HISS = np.random.default_rng(0).normal(0, 0.01, 5000).astype(np.float32)
EFFECTS = ["speed_change", "echo", "handset", "coloured_noise", "background_noise", "shift", "polarity"]


def send(seed=0, samples=SPEECH, **chances):
    line = PhoneLine(**{"codecs": ["mulaw"], **dict.fromkeys([*EFFECTS, "packet_loss"], 0), **chances})
    return transmit(samples, line, [HISS], np.random.default_rng(seed))


def likeness(one, other):
    length = min(len(one), len(other))
    return np.corrcoef(one[:length], other[:length])[0, 1]


@pytest.mark.parametrize("codec", get_args(Codec))
@pytest.mark.parametrize("length", [4001, 16000])
def test_codec_is_lossy_but_keeps_length_timing_and_level(codec, length):
    sent = SPEECH[:length]
    received = round_trip(sent, codec)
    assert len(received) == length
    assert not np.array_equal(received, sent)
    assert likeness(received, sent) > max(0.8, *(likeness(np.roll(received, lag), sent) for lag in (-2, 2)))
    assert received.std() == pytest.approx(sent.std(), rel=0.15)


@given(st.integers(0, 1 << 32))
def test_any_line_gives_a_level_and_length_that_a_call_could_have(seed):
    received, lost = send(seed, codecs=get_args(Codec), packet_loss=0.5, **dict.fromkeys(EFFECTS, 0.5))
    assert 0.8 <= len(received) / len(SPEECH) <= 1.12
    assert -42 < 20 * np.log10(to_floats(received).std()) < -19
    assert all(0 <= packet < len(received) // 160 for packet in lost)


@pytest.mark.parametrize("effect", EFFECTS)
def test_each_effect_changes_the_sound(effect):
    assert likeness(send()[0], SPEECH) > 0.999
    assert likeness(send(snr_db=(10, 10), **{effect: 1})[0], SPEECH) < 0.999


def test_packets_are_lost_only_when_asked():
    assert send()[1] == []
    assert 0.003 < len(send(samples=np.tile(SPEECH, 20), packet_loss=1)[1]) / 2000 < 0.05


@pytest.mark.parametrize("samples", [silence(1), SPEECH[:50]])
def test_silence_and_scraps_survive(samples):
    received, _ = send(samples=samples, **dict.fromkeys(EFFECTS, 1))
    assert np.abs(received).any() or not samples.any()
    assert len(received) == pytest.approx(len(samples), rel=0.25)


@given(st.floats(0, 40))
def test_noise_is_added_at_the_ratio_asked(snr_db):
    voice = to_floats(SPEECH)
    noise = add_noise(voice, HISS, snr_db) - voice
    assert 20 * np.log10(voice.std() / noise.std()) == pytest.approx(snr_db, abs=0.2)


def test_room_tone_is_the_pauses_alone():
    pause = np.tile(HISS * 1000, 2).astype(np.int16)
    vowel = SyntheticVoice().vowel(2)
    assert room_tone(np.concatenate([pause, vowel, pause])).std() == pytest.approx(to_floats(pause).std(), rel=0.2)
    assert room_tone(vowel) is None


def copies(recordings, *overrides):
    examples = prepare_examples(recordings, small_recipe("ulossian", "phone_line.copies=2", *overrides))
    return [window for example in examples for window in example.training]


def test_copies_depend_on_the_seed_and_not_on_the_class(examples):
    control = examples[0].recording
    as_control, as_patient, reseeded = (
        [window.samples.tobytes() for window in windows]
        for windows in (copies([control]), copies([replace(control, is_patient=True)]), copies([control], "seed=1"))
    )
    assert len(as_control) > len(examples[0].training)
    assert as_control == as_patient != reseeded


def test_most_windows_bounds_each_kind_of_each_copy(examples):
    kinds = [window.kind for window in copies([examples[0].recording], "sampling.most_windows=1")]
    assert sorted(kinds) == ["speech"] * 3 + ["vowel"] * 3

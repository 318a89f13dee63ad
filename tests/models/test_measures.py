"""The measures of one window, on voices whose true values are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import praat
from tests.support.glottis import make_vowel
from voxscreen.models.measures import measure_phonation, measure_pitch, measure_syllables, pitch_contour
from voxscreen.models.pitch import HOP, analyse
from voxscreen.models.telephone import SAMPLE_RATE, samples_in

PITCHES = st.floats(80, 220)
SEEDS = st.integers(0, 1000)


def measure(waveform):
    waveform = waveform.astype(np.float32)
    frames = analyse(waveform)
    return (
        measure_pitch(pitch_contour(frames, frames.voiced))
        | measure_syllables(frames)
        | measure_phonation(waveform, frames)
    )


@given(pitch_hz=st.floats(100, 300), semitones=st.floats(1, 10))
def test_pitch_and_its_spread_of_an_even_glide(pitch_hz, semitones):
    phase = 2 * np.pi * np.cumsum(pitch_hz * 2 ** (np.linspace(-0.5, 0.5, samples_in(2)) * semitones / 12))
    measures = measure(sum(np.sin(harmonic * phase / SAMPLE_RATE) / harmonic for harmonic in range(1, 9)))
    assert measures["pitch_hz"] == pytest.approx(pitch_hz, rel=0.005)
    assert measures["pitch_spread"] == pytest.approx(semitones / 2, rel=0.05)


@given(pitch_hz=PITCHES, syllables=st.integers(3, 14))
def test_syllable_rate_counts_voiced_beats(pitch_hz, syllables):
    beats = np.sin(np.linspace(0, np.pi * syllables, samples_in(2))) ** 4
    assert measure(make_vowel(pitch_hz).waveform * beats)["syllable_rate"] == syllables / 2


def test_syllable_rate_ignores_bursts_of_noise():
    beats = np.sin(np.linspace(0, np.pi * 8, samples_in(2))) ** 4
    assert measure(np.random.default_rng(0).normal(0, 0.1, len(beats)) * beats)["syllable_rate"] == 0


@given(pitch_hz=PITCHES, jitter=st.floats(0.002, 0.015), seed=SEEDS)
def test_jitter_is_near_the_truth(pitch_hz, jitter, seed):
    vowel = make_vowel(pitch_hz, jitter=jitter, seed=seed)
    assert measure(vowel.waveform)["jitter_percent"] == pytest.approx(vowel.jitter_percent, rel=0.25)


@given(pitch_hz=PITCHES, shimmer=st.floats(0.01, 0.1), seed=SEEDS)
def test_shimmer_is_near_the_truth(pitch_hz, shimmer, seed):
    vowel = make_vowel(pitch_hz, shimmer=shimmer, seed=seed)
    assert measure(vowel.waveform)["shimmer_percent"] == pytest.approx(vowel.shimmer_percent, rel=0.25)


@given(pitch_hz=PITCHES, hnr_db=st.floats(5, 30), seed=SEEDS)
def test_hnr_is_near_the_truth(pitch_hz, hnr_db, seed):
    assert measure(make_vowel(pitch_hz, hnr_db=hnr_db, seed=seed).waveform)["hnr_db"] == pytest.approx(hnr_db, abs=1)


@given(pitch_hz=PITCHES, tremor=st.floats(0.003, 0.04), tremor_hz=st.floats(4, 10))
def test_tremor_is_near_the_truth(pitch_hz, tremor, tremor_hz):
    vowel = make_vowel(pitch_hz, tremor=tremor, tremor_hz=tremor_hz)
    assert measure(vowel.waveform)["tremor_percent"] == pytest.approx(100 * tremor, rel=0.15)


def test_tremor_ignores_a_slow_drift():
    assert measure(make_vowel(tremor=0.03, tremor_hz=1).waveform)["tremor_percent"] < 0.1


@pytest.mark.parametrize(("pitch_hz", "hnr_db"), [(110, 30), (110, 10), (210, 20)])
def test_cpps_agrees_with_praat(pitch_hz, hnr_db):
    waveform = make_vowel(pitch_hz, jitter=0.003, hnr_db=hnr_db, seconds=1).waveform
    expected = praat.phonation_measures(praat.sound_of(waveform))["cpps_db"]
    assert measure(waveform)["cpps_db"] == pytest.approx(expected, abs=1.5)


@given(gain_db=st.floats(-40, 10), polarity=st.sampled_from([-1, 1]))
def test_measures_do_not_depend_on_level_or_polarity(gain_db, polarity):
    waveform = make_vowel(jitter=0.005, shimmer=0.03, hnr_db=20, tremor=0.01).waveform
    assert measure(waveform * polarity * 10 ** (gain_db / 20)) == pytest.approx(measure(waveform), rel=0.01)


def test_measures_are_left_out_without_enough_voice():
    assert measure(np.zeros(samples_in(1))) == {"syllable_rate": 0}
    assert set(measure(make_vowel(seconds=0.2).waveform)) == {"syllable_rate"}


@given(
    parts=st.lists(
        st.tuples(st.floats(50, 600), st.integers(5, 40), st.sampled_from([0, 0.01, 1])), min_size=1, max_size=5
    )
)
def test_measures_are_finite_for_a_broken_voice(parts):
    stretches = [gain * make_vowel(hertz, seconds=hops * HOP / SAMPLE_RATE).waveform for hertz, hops, gain in parts]
    assert np.isfinite(list(measure(np.concatenate(stretches)).values())).all()

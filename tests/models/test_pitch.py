import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import praat
from tests.support.glottis import make_vowel
from voxscreen.models.pitch import FRAMES_PER_SECOND, HOP, analyse
from voxscreen.models.telephone import SAMPLE_RATE, samples_in, to_floats
from voxscreen.pipelines.audio.files import read_recording
from voxscreen.pipelines.corpora.manifests import read_corpora

INNER = slice(2, -2)


@given(pitch_hz=st.floats(65, 480), hnr_db=st.floats(12, 60), gain_db=st.floats(-40, 6))
def test_analyse_finds_any_voices_pitch(pitch_hz, hnr_db, gain_db):
    frames = analyse(make_vowel(pitch_hz, hnr_db=hnr_db, seconds=1).waveform * np.float32(10 ** (gain_db / 20)))
    assert frames.voiced[INNER].all()
    assert frames.pitch_hz[INNER] == pytest.approx(pitch_hz, rel=0.01)


@pytest.mark.parametrize("pitch_hz", [85, 120, 210])
def test_analyse_finds_a_pitch_that_the_handset_cut_out(pitch_hz):
    waveform = make_vowel(pitch_hz, jitter=0.003, hnr_db=25).waveform
    spectrum = np.fft.rfft(waveform) * (np.fft.rfftfreq(len(waveform), 1 / SAMPLE_RATE) > 300)
    assert analyse(np.fft.irfft(spectrum)).pitch_hz[INNER] == pytest.approx(pitch_hz, rel=0.01)


def test_analyse_follows_a_glide_without_lag():
    times = np.arange(samples_in(2)) / SAMPLE_RATE
    phase = 2 * np.pi * (100 * times + 25 * times**2)
    frames = analyse(sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 9)).astype(np.float32))
    centres = (np.arange(len(frames.voiced)) + 0.5) / FRAMES_PER_SECOND
    assert frames.pitch_hz[INNER] == pytest.approx(100 + 50 * centres[INNER], abs=0.3)


@pytest.mark.parametrize("deviation", [0, 0.1])
def test_analyse_hears_no_voice_in_silence_or_noise(deviation):
    assert not analyse(np.random.default_rng(0).normal(0, deviation, samples_in(2)).astype(np.float32)).voiced.any()


def test_analyse_leaves_out_lost_frames():
    lost = np.arange(2 * FRAMES_PER_SECOND) % 10 == 5
    assert np.array_equal(analyse(make_vowel().waveform, lost).voiced[INNER], ~lost[INNER])


@pytest.mark.parametrize("corpus", ["ipvs", "librispeech", "svd", "uams", "voiced"])
def test_analyse_agrees_with_praat_frame_by_frame(corpora, corpus):
    recordings, ours, theirs = read_corpora([corpora / corpus]), [], []
    for recording in recordings[:: len(recordings) // 30]:
        samples = read_recording(recording.path)
        start = max(len(samples) // 2 - SAMPLE_RATE, 0)
        waveform = to_floats(samples[start : start + min(samples_in(2), len(samples) // HOP * HOP)])
        frames = analyse(waveform)
        ours += np.where(frames.voiced, frames.pitch_hz, np.nan)[INNER].tolist()
        times = (np.arange(len(frames.voiced)) + 0.5) / FRAMES_PER_SECOND
        theirs += praat.pitch_at(praat.sound_of(waveform), times)[INNER].tolist()
    same_voicing = np.mean(np.isnan(ours) == np.isnan(theirs))
    ratios = np.divide(ours, theirs)
    errors = np.abs(ratios[np.isfinite(ratios)] - 1)
    print(f"\n{corpus} | {same_voicing:.1%} | {np.mean(errors > 0.2):.1%} | {np.median(errors):.2%}")  # noqa: T201
    assert same_voicing > 0.85
    assert np.mean(errors > 0.2) < 0.1
    assert np.median(errors) < 0.005

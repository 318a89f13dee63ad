"""Frame-by-frame spectrum, level and pitch of a stretch of voice.

Pitch is by normalised autocorrelation, after Boersma, "Accurate short-term analysis of the fundamental
frequency and the harmonics-to-noise ratio of a sampled sound". A pull towards the stretch's median pitch
stands in for his path search, which would not vectorise.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .telephone import SAMPLE_RATE, Flags, Floats

HOP = 160
FRAME = 400
FFT_SIZE = 512
FRAMES_PER_SECOND = SAMPLE_RATE // HOP
BIN_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE).astype(np.float32)
LOWEST_HZ, HIGHEST_HZ = 62, 500
VOICING_THRESHOLD = 0.35
AUDIBLE_RANGE_DB = 25
OCTAVE_COST = 0.03
MEDIAN_PULL = 0.3
FREE_OCTAVES = 0.4

_TAPER = np.hanning(FRAME).astype(np.float32)
_LAGS = np.arange(SAMPLE_RATE // HIGHEST_HZ - 1, SAMPLE_RATE // LOWEST_HZ + 2)
_OCTAVES = np.log2(_LAGS[1:-1]).astype(np.float32)
_TAPER_CORRELATION = np.correlate(_TAPER, _TAPER, "full")[FRAME - 1 + _LAGS] / (_TAPER @ _TAPER)
# Hum is not pitch, and upper formants make the peaks too narrow for whole-sample lags.
_PITCH_BAND = np.interp(BIN_HZ, [55, 90, 700, 1800], [0, 1, 1, 0.02]).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Frames:
    """One row for every `HOP` samples, centred on them."""

    power: Floats
    level_db: Floats
    pitch_hz: Floats
    """Meaningful only where `voiced`."""
    periodicity: Floats
    audible: Flags
    voiced: Flags


def analyse(waveform: Floats, lost: Flags | None = None) -> Frames:
    """Analyse a whole number of hops. Those marked `lost` were never heard, and count as inaudible."""
    power = power_spectra(sliding_window_view(np.pad(waveform, (FRAME - HOP) // 2), FRAME)[::HOP])
    level_db = 10 * np.log10(power.sum(axis=1) + np.float32(1e-10))
    audible = level_db > np.sort(level_db)[len(level_db) * 9 // 10] - AUDIBLE_RANGE_DB
    if lost is not None:
        audible &= ~lost
    pitch_hz, periodicity = _track(power, audible)
    return Frames(power, level_db, pitch_hz, periodicity, audible, audible & (periodicity > VOICING_THRESHOLD))


def power_spectra(frames: Floats) -> Floats:
    spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * _TAPER, FFT_SIZE)
    return np.square(np.abs(spectra), dtype=np.float32)


def autocorrelate(power: Floats) -> Floats:
    """Each frame's likeness to itself, from 0 to about 1, at the lags that a voice can have."""
    # Of the magnitude, not the power. Otherwise one strong harmonic decides, and which that is depends on the handset.
    correlation = np.fft.irfft(np.sqrt(power) * _PITCH_BAND, FFT_SIZE)
    energy = correlation[:, :1] + np.float32(1e-12)
    return np.asarray(correlation[:, _LAGS[0] : _LAGS[-1] + 1] / (energy * _TAPER_CORRELATION), np.float32)


def _track(power: Floats, audible: Flags) -> tuple[Floats, Floats]:
    correlation = autocorrelate(power)
    before, at, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    is_peak = (at > before) & (at >= after)
    offset = is_peak * (after - before) / np.maximum(2 * (2 * at - before - after), np.float32(1e-9))
    height = is_peak * np.minimum(at + (after - before) * offset / 4, 1)

    rows = np.arange(len(power))
    merit = height - np.float32(OCTAVE_COST) * _OCTAVES
    best = merit.argmax(axis=1)
    sure = np.sort(best[audible & (height[rows, best] > VOICING_THRESHOLD)])
    if len(sure):
        distance = np.abs(_OCTAVES - _OCTAVES[sure[len(sure) // 2]])
        best = (merit - np.float32(MEDIAN_PULL) * np.maximum(distance - FREE_OCTAVES, 0)).argmax(axis=1)
    lag = _LAGS[1:-1][best] + offset[rows, best]
    return (SAMPLE_RATE / lag).astype(np.float32), height[rows, best]

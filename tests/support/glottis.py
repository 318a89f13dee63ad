"""Voices built cycle by cycle, so that their jitter, shimmer, noise and tremor are known."""

from typing import NamedTuple

import numpy as np

from voxscreen.models.telephone import SAMPLE_RATE, samples_in

FORMANTS = ((700, 130), (1200, 160), (2500, 250))
RINGING_SECONDS = 0.025


class Vowel(NamedTuple):
    waveform: np.ndarray
    jitter_percent: float
    shimmer_percent: float


def make_vowel(pitch_hz=120, *, jitter=0, shimmer=0, hnr_db=60, tremor=0, tremor_hz=5, seconds=2, seed=0):
    """`jitter` and `shimmer` are deviations, and `tremor` a root-mean-square swing, all as shares."""
    random, length = np.random.default_rng(seed), samples_in(seconds)
    count = int(1.2 * seconds * pitch_hz)
    swing = tremor * np.sqrt(2) * np.sin(2 * np.pi * tremor_hz * np.arange(count) / pitch_hz)
    periods = np.exp(swing + jitter * random.normal(size=count)) / pitch_hz
    amplitudes = np.exp(shimmer * random.normal(size=count))
    waveform = _ring(np.cumsum(periods) - RINGING_SECONDS, amplitudes, length)
    waveform = waveform / waveform.std() + random.normal(0, 10 ** (-hnr_db / 20), length)
    return Vowel((0.05 * waveform).astype(np.float32), _local_percent(periods), _local_percent(amplitudes))


def _ring(onsets, amplitudes, length):
    """Each pulse rings the formants from its exact time, which falls between samples."""
    positions = np.ceil(onsets * SAMPLE_RATE).astype(int)[:, None] + np.arange(samples_in(RINGING_SECONDS))
    since = positions / SAMPLE_RATE - onsets[:, None]
    rings = sum(
        np.exp(-np.pi * width * since) * np.sin(2 * np.pi * hertz * since) / hertz**2 for hertz, width in FORMANTS
    )
    # A gentle attack, or the pulse would alias.
    rings *= amplitudes[:, None] * (1 - np.exp(-2000 * since)) ** 2
    inside = (positions >= 0) & (positions < length)
    return np.bincount(positions[inside], rings[inside], length)


def _local_percent(values):
    return 100 * np.abs(np.diff(values)).mean() / values.mean()

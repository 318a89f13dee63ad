"""Sends a recording down a made-up phone line."""

from collections.abc import Sequence

import numpy as np
import soxr
from scipy.signal import butter, oaconvolve, sosfilt

from ...models.pitch import HOP
from ...models.telephone import SAMPLE_RATE, Floats, Pcm, samples_in, to_floats, to_pcm
from ..audio.codecs import round_trip
from .recipe import PhoneLine

Random = np.random.Generator

SPEEDS = (0.9, 1.1)
LEVELS_DBFS = (-38, -20)
LOSS_RATES = (0.005, 0.04)
LONGEST_SHIFT = 0.1
QUIET_BELOW_DB = 30
SHORTEST_ROOM_TONE = samples_in(0.5)


def transmit(samples: Pcm, line: PhoneLine, rooms: Sequence[Floats], random: Random) -> tuple[Pcm, list[int]]:
    """What arrives, and which of its 20 ms packets do not."""
    waveform = to_floats(samples)
    if random.random() < line.speed_change:
        waveform = soxr.resample(waveform, SAMPLE_RATE * random.uniform(*SPEEDS), SAMPLE_RATE)
    if random.random() < line.shift:
        waveform = waveform[random.integers(int(len(waveform) * LONGEST_SHIFT) + 1) :]
    if random.random() < line.echo:
        waveform = _echo(waveform, random)
    if random.random() < line.background_noise and rooms:
        waveform = add_noise(waveform, rooms[int(random.integers(len(rooms)))], random.uniform(*line.snr_db))
    if random.random() < line.coloured_noise:
        waveform = add_noise(waveform, _coloured_noise(random), random.uniform(*line.snr_db))
    if random.random() < line.handset:
        waveform = _handset(waveform, random)
    if random.random() < line.polarity:
        waveform = -waveform
    received = round_trip(
        at_level(waveform, random.uniform(*LEVELS_DBFS)), line.codecs[random.integers(len(line.codecs))]
    )
    loss_rate = random.uniform(*LOSS_RATES) if random.random() < line.packet_loss else 0
    return received, np.flatnonzero(random.random(len(received) // HOP) < loss_rate).tolist()


def room_tone(samples: Pcm) -> Floats | None:
    """A recording's pauses, joined up, if it has enough of them."""
    frames = to_floats(samples[: len(samples) // HOP * HOP]).reshape(-1, HOP)
    if not len(frames):
        return None
    power = frames.var(axis=1)
    quiet = (power < np.quantile(power, 0.9) * 10 ** (-QUIET_BELOW_DB / 10)) & (power > 0)
    tone = frames[quiet & np.roll(quiet, 2) & np.roll(quiet, -2)].ravel()
    return tone if len(tone) >= SHORTEST_ROOM_TONE else None


def add_noise(waveform: Floats, noise: Floats, snr_db: float) -> Floats:
    gain = waveform.std() / (noise.std() + 1e-9) * 10 ** (-snr_db / 20)
    return waveform + np.resize(noise, len(waveform)) * np.float32(gain)


def at_level(waveform: Floats, dbfs: float) -> Pcm:
    """At that mean level, or as near as it can be without clipping."""
    return to_pcm(waveform * min(10 ** (dbfs / 20) / (waveform.std() + 1e-9), 1 / (np.abs(waveform).max() + 1e-9)))


def _echo(waveform: Floats, random: Random) -> Floats:
    length = samples_in(random.uniform(0.1, 0.5))
    tail = random.normal(size=length) * 10 ** np.linspace(0, -3, length)
    tail *= 10 ** (random.uniform(-25, -8) / 20) / np.linalg.norm(tail)
    return np.asarray(waveform + oaconvolve(waveform, tail)[: len(waveform)], np.float32)


def _coloured_noise(random: Random) -> Floats:
    length = samples_in(4)
    hertz = np.fft.rfftfreq(length, 1 / SAMPLE_RATE).clip(50)
    slope = hertz ** (-random.uniform(-2, 2) / 2)
    return np.fft.irfft(np.fft.rfft(random.normal(size=length)) * slope / slope.max()).astype(np.float32)


def _handset(waveform: Floats, random: Random) -> Floats:
    """A telephone band with uneven edges, and a few decibels of bumps inside it."""
    band = butter(3, [random.uniform(80, 320), random.uniform(3200, 3850)], "band", fs=SAMPLE_RATE, output="sos")
    bumps = 10 ** (np.interp(np.linspace(0, 7, 33), np.arange(8), random.normal(0, 3, 8)) / 20)
    response = np.fft.fftshift(np.fft.irfft(bumps)) * np.hanning(64)
    return np.asarray(oaconvolve(sosfilt(band, waveform), response, "same"), np.float32)

"""Voice measures of one window, shared by results, evidence streams and FB-DNN.

A measure that cannot be taken is left out, never guessed.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .pitch import FFT_SIZE, FRAMES_PER_SECOND, HOP, Frames
from .telephone import SAMPLE_RATE, Flags, Floats

FEWEST_VOICED_FRAMES = 15
FEWEST_CYCLES = 20
SYLLABLE_DIP_DB = 2
SYLLABLE_REACH = 3
TREMOR_HZ = (3, 12)
UPSAMPLING = 2
PERIOD_LEEWAY = 0.08
CEPSTRAL_PEAK = slice(SAMPLE_RATE // 400, SAMPLE_RATE // 60)
CEPSTRAL_TREND = slice(SAMPLE_RATE // 1000, FFT_SIZE // 2)


def measure_pitch(frames: Frames, usable: Flags) -> dict[str, float]:
    """Mean pitch, and its interquartile range in semitones, over the usable frames."""
    octaves = np.sort(np.log2(frames.pitch_hz[usable]))
    if len(octaves) < FEWEST_VOICED_FRAMES:
        return {}
    lower, upper = np.interp([0.25, 0.75], np.linspace(0, 1, len(octaves)), octaves)
    return {"pitch_hz": float(2 ** octaves.mean()), "pitch_spread": float(12 * (upper - lower))}


def measure_syllables(frames: Frames) -> dict[str, float]:
    """Voiced peaks of loudness a second.

    After de Jong and Wempe, "Praat script to detect syllable nuclei and measure speech rate automatically".
    """
    level, reach = frames.level_db, SYLLABLE_REACH
    around = sliding_window_view(np.pad(level, 2 * reach, mode="edge"), 4 * reach + 1)
    dip = np.maximum(around[:, : 2 * reach].min(axis=1), around[:, -2 * reach :].min(axis=1))
    nuclei = frames.voiced & (level >= around[:, reach:-reach].max(axis=1)) & (level > dip + SYLLABLE_DIP_DB)
    return {"syllable_rate": float(nuclei.sum() * FRAMES_PER_SECOND / len(level))}


def measure_phonation(waveform: Floats, frames: Frames) -> dict[str, float]:
    """CPPS, jitter, shimmer, HNR and tremor. The line shapes all of them, so they are trends only."""
    if frames.voiced.sum() < FEWEST_VOICED_FRAMES:
        return {}
    return {"cpps_db": _cpps(frames), "tremor_percent": _tremor(frames), **_perturbation(waveform, frames)}


def _cpps(frames: Frames) -> float:
    """How far the smoothed cepstrum's pitch peak stands above its trend line."""
    power = frames.power[frames.audible]
    cepstra = np.square(np.fft.irfft(np.log(power + power.max() * np.float32(1e-9))))
    cepstra = cepstra[1:] + cepstra[:-1]
    smoothed = 10 * np.log10(cepstra + np.roll(cepstra, 1, axis=1) + np.roll(cepstra, -1, axis=1) + 1e-12)
    slope, intercept = np.polyfit(np.arange(FFT_SIZE)[CEPSTRAL_TREND], smoothed[:, CEPSTRAL_TREND].T, 1)
    peak = smoothed[:, CEPSTRAL_PEAK].argmax(axis=1) + CEPSTRAL_PEAK.start
    return float(np.mean(smoothed[:, CEPSTRAL_PEAK].max(axis=1) - slope * peak - intercept))


def _tremor(frames: Frames) -> float:
    """The root-mean-square swing of pitch at tremor rates."""
    contour = np.log(_pitch_contour(frames))
    taper = np.hanning(len(contour))
    power = np.square(np.abs(np.fft.rfft((contour - contour.mean()) * taper)))
    rates = np.fft.rfftfreq(len(contour), 1 / FRAMES_PER_SECOND)
    in_band = power[(rates >= TREMOR_HZ[0]) & (rates <= TREMOR_HZ[1])].sum()
    return float(100 * np.sqrt(2 * in_band / (len(contour) * np.square(taper).sum())))


def _pitch_contour(frames: Frames) -> Floats:
    """Pitch for every frame, drawn straight across unvoiced ones and octave slips."""
    typical = np.sort(frames.pitch_hz[frames.voiced])[frames.voiced.sum() // 2]
    known = np.flatnonzero(frames.voiced & (np.abs(np.log2(frames.pitch_hz / typical)) < 1 / 2))
    return np.interp(np.arange(len(frames.voiced)), known, frames.pitch_hz[known]).astype(np.float32)


def _perturbation(waveform: Floats, frames: Frames) -> dict[str, float]:
    """Match each glottal cycle with the next: the best shift is its period, the match its harmonicity."""
    fine = np.fft.irfft(np.fft.rfft(waveform), UPSAMPLING * len(waveform))
    hop = HOP * UPSAMPLING
    frame_periods = SAMPLE_RATE * UPSAMPLING / _pitch_contour(frames)
    phase = np.concatenate([[0], np.cumsum(hop / frame_periods)])
    starts = np.interp(np.arange(1, phase[-1] - 4), phase, np.arange(len(phase)) * hop).astype(int)
    length = round(float(np.median(frame_periods)))
    leeway = round(length * PERIOD_LEEWAY) + 1
    starts = starts[starts < len(fine) - length - leeway]

    cycles = sliding_window_view(fine, length)
    energy = np.concatenate([[0], np.cumsum(np.square(fine, dtype=np.float64))])
    energy = energy[length:] - energy[:-length] + 1e-12
    here, candidates = starts[:-1], starts[1:, None] + np.arange(-leeway, leeway + 1)
    match = np.einsum("cs,cks->ck", cycles[here], cycles[candidates])
    match = match / np.sqrt(energy[here, None] * energy[candidates])

    rows, best = np.arange(len(here)), match[:, 1:-1].argmax(axis=1) + 1
    before, at, after = (match[rows, best + step] for step in (-1, 0, 1))
    is_peak = (at > before) & (at >= after)
    offset = is_peak * (after - before) / np.maximum(2 * (2 * at - before - after), 1e-9)
    periods = candidates[rows, best] + offset - here
    sound = is_peak & frames.voiced[here // hop] & frames.voiced[starts[1:] // hop]
    pairs = sound[1:] & sound[:-1]
    if pairs.sum() < FEWEST_CYCLES:
        return {}
    harmonicity = np.clip(at + (after - before) * offset / 4, 1e-3, 1 - 1e-4)[sound]
    gain = np.sqrt(energy[candidates[rows, best]] / energy[here])[sound]
    return {
        "jitter_percent": float(100 * np.abs(np.diff(periods))[pairs].mean() / periods[sound].mean()),
        "shimmer_percent": float(100 * np.abs(np.log(gain)).mean()),
        "hnr_db": float(np.mean(10 * np.log10(harmonicity / (1 - harmonicity)))),
    }

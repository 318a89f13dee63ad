"""Voice measures of one window, shared by results, evidence streams and FB-DNN.

A measure that cannot be taken is left out, never guessed.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .pitch import FFT_SIZE, FRAMES_PER_SECOND, HOP, Frames
from .telephone import SAMPLE_RATE, Flags, Floats

FEWEST_VOICED_FRAMES = 15
FEWEST_CYCLES = 20
LARGEST_STEP_OCTAVES = 0.15
SYLLABLE_DIP_DB = 2
TREMOR_HZ = (3, 12)
UPSAMPLING = 2
PERIOD_LEEWAY = 0.08
# The share of a cycle that comes before its centre of energy.
PULSE_LEAD = 0.25
# About a millisecond, as in Praat. With less, every prominence reads several dB higher.
CEPSTRAL_SMOOTHING = 7
CEPSTRAL_PEAK_HZ = (60, 400)

# The ripple of pitch and of consonants would otherwise split one syllable into two.
_SYLLABLE_SMOOTHING = np.array([0.5, 1, 0.5], np.float32)
_QUEFRENCIES = np.arange(SAMPLE_RATE // 1000, FFT_SIZE // 2)
_PEAK_RANGE = slice(*np.searchsorted(_QUEFRENCIES, [SAMPLE_RATE / hertz for hertz in reversed(CEPSTRAL_PEAK_HZ)]))
_LINE_FIT = np.linalg.pinv(np.vander(np.arange(len(_QUEFRENCIES)), 2)).astype(np.float32)
_FINE_HOP = HOP * UPSAMPLING
_PULSE_SMOOTHING = np.hanning(11)

Positions = NDArray[np.int_]
Reals = NDArray[np.floating]


class _Matches(NamedTuple):
    found: Flags
    period: Reals
    gain: Reals
    likeness: Reals


def pitch_contour(frames: Frames, usable: Flags) -> Floats:
    """Pitch in octaves, of the usable frames that join up with their neighbours. Empty if they are too few."""
    octaves = np.log2(frames.pitch_hz)
    joined = usable[1:] & usable[:-1] & (np.abs(np.diff(octaves)) < LARGEST_STEP_OCTAVES)
    # Stray frames are mostly noise or slips of the tracker, and how many there are depends on the line.
    contour: Floats = octaves[np.convolve(joined[1:] & joined[:-1], [True] * 3)]
    return contour if len(contour) >= FEWEST_VOICED_FRAMES else contour[:0]


def measure_pitch(contour: Floats) -> dict[str, float]:
    return (
        {"pitch_hz": float(2 ** contour.mean()), "pitch_spread": spread_in_semitones(contour)} if len(contour) else {}
    )


def spread_in_semitones(contour: Floats) -> float:
    """The interquartile range."""
    lower, upper = np.interp([0.25, 0.75], np.linspace(0, 1, len(contour)), np.sort(contour))
    return float(12 * (upper - lower))


def measure_syllables(frames: Frames) -> dict[str, float]:
    """Voiced peaks of loudness a second.

    After de Jong and Wempe, "Praat script to detect syllable nuclei and measure speech rate automatically".
    """
    level = 10 * np.log10(np.convolve(10 ** (frames.level_db / 10), _SYLLABLE_SMOOTHING, "same"))
    peaks = np.flatnonzero((level[1:-1] > level[:-2]) & (level[1:-1] >= level[2:])) + 1
    dips = level[peaks] - np.minimum.reduceat(level, peaks)
    nuclei = frames.voiced[peaks] & (dips > SYLLABLE_DIP_DB)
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
    first = _QUEFRENCIES[0] - CEPSTRAL_SMOOTHING // 2
    shifted = (cepstra[:, start : start + len(_QUEFRENCIES)] for start in range(first, first + CEPSTRAL_SMOOTHING))
    smoothed = 10 * np.log10(sum(shifted, np.float32(1e-12)))
    slope, intercept = _LINE_FIT @ smoothed.T
    peak = smoothed[:, _PEAK_RANGE].argmax(axis=1) + _PEAK_RANGE.start
    return float(np.mean(smoothed[:, _PEAK_RANGE].max(axis=1) - slope * peak - intercept))


def _tremor(frames: Frames) -> float:
    """The root-mean-square swing of pitch at tremor rates."""
    contour = np.log(_unbroken_pitch(frames))
    taper = np.hanning(len(contour))
    power = np.square(np.abs(np.fft.rfft((contour - contour.mean()) * taper)))
    rates = np.fft.rfftfreq(len(contour), 1 / FRAMES_PER_SECOND)
    in_band = power[(rates >= TREMOR_HZ[0]) & (rates <= TREMOR_HZ[1])].sum()
    return float(100 * np.sqrt(2 * in_band / (len(contour) * np.square(taper).sum())))


def _unbroken_pitch(frames: Frames) -> Floats:
    """Pitch for every frame, drawn straight across unvoiced ones and octave slips."""
    typical = np.sort(frames.pitch_hz[frames.voiced])[frames.voiced.sum() // 2]
    known = np.flatnonzero(frames.voiced & (np.abs(np.log2(frames.pitch_hz / typical)) < 1 / 2))
    return np.interp(np.arange(len(frames.voiced)), known, frames.pitch_hz[known]).astype(np.float32)


def _perturbation(waveform: Floats, frames: Frames) -> dict[str, float]:
    """Jitter, shimmer and HNR, from how each glottal cycle differs from the next."""
    fine = np.fft.irfft(np.fft.rfft(waveform), UPSAMPLING * len(waveform))
    frame_periods = SAMPLE_RATE * UPSAMPLING / _unbroken_pitch(frames)
    length = round(float(np.median(frame_periods)))
    cycles = sliding_window_view(fine, length)
    starts = _cycle_starts(cycles, frame_periods)
    nexts = starts + np.rint(frame_periods[starts // _FINE_HOP]).astype(int)
    leeway = round(length * PERIOD_LEEWAY) + 1
    inside = nexts < len(cycles) - leeway
    starts, nexts = starts[inside], nexts[inside]
    matches = _match(fine, cycles, starts, nexts[:, None] + np.arange(-leeway, leeway + 1))

    sound = matches.found & frames.voiced[starts // _FINE_HOP] & frames.voiced[nexts // _FINE_HOP]
    pairs = sound[1:] & sound[:-1]
    if pairs.sum() < FEWEST_CYCLES:
        return {}
    harmonicity = np.clip(matches.likeness[sound], 1e-3, 1 - 1e-4)
    return {
        "jitter_percent": float(100 * np.abs(np.diff(matches.period))[pairs].mean() / matches.period[sound].mean()),
        "shimmer_percent": float(100 * np.abs(np.log(matches.gain[sound])).mean()),
        "hnr_db": float(np.mean(10 * np.log10(harmonicity / (1 - harmonicity)))),
    }


def _cycle_starts(cycles: Reals, frame_periods: Reals) -> Positions:
    """Just before each glottal pulse. A cycle that held parts of two would average their differences away."""
    length = cycles.shape[1]
    phase = np.concatenate([[0], np.cumsum(_FINE_HOP / frame_periods)])
    starts = np.interp(np.arange(1, phase[-1] - 2), phase, np.arange(len(phase)) * _FINE_HOP).astype(int)
    starts = starts[starts < len(cycles)]
    # With a cycle's energy wrapped round a circle, its centre of mass points at the pulse.
    centres = np.square(cycles[starts]) @ np.exp(2j * np.pi * np.arange(length) / length).astype(np.complex64)
    pulses = np.unwrap(np.angle(np.convolve(centres, _PULSE_SMOOTHING, "same"))) / (2 * np.pi)
    turns = np.arange(len(starts)) - pulses + PULSE_LEAD
    return np.asarray(np.interp(np.arange(np.ceil(turns[0]), turns[-1]), turns, starts), int)


def _match(fine: Reals, cycles: Reals, starts: Positions, candidates: Positions) -> _Matches:
    """For each cycle, the candidate start at which it best repeats."""
    energy = np.concatenate([[0], np.cumsum(np.square(fine, dtype=np.float64))])
    energy = energy[cycles.shape[1] :] - energy[: -cycles.shape[1]] + 1e-12
    likeness = np.einsum("cs,cks->ck", cycles[starts], cycles[candidates])
    likeness = likeness / np.sqrt(energy[starts, None] * energy[candidates])
    rows, best = np.arange(len(starts)), likeness[:, 1:-1].argmax(axis=1) + 1
    before, at, after = (likeness[rows, best + step] for step in (-1, 0, 1))
    is_peak = (at > before) & (at >= after)
    offset = is_peak * (after - before) / np.maximum(2 * (2 * at - before - after), 1e-9)
    return _Matches(
        found=is_peak,
        period=candidates[rows, best] + offset - starts,
        gain=np.sqrt(energy[candidates[rows, best]] / energy[starts]),
        likeness=at + (after - before) * offset / 4,
    )

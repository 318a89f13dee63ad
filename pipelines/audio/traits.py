"""Level-free descriptions of a window, which tell a voice from what is not one."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...models.pitch import BIN_HZ, Frames
from ...models.telephone import Flags, Floats

BAND_EDGES = np.searchsorted(BIN_HZ, [250, 500, 800, 1150, 1550, 2000, 2600, 3400])
HARMONIC_BINS = slice(16, 200)
ENVELOPE_BINS = 11
TWO_TONES_BINS = 10
CHANGE_LAG = 5
LOUD_RANGE_DB = 10
NEAR_PEAK = 0.9
HELD_CHANGE_DB = 2.5
HELD_FRAMES = 9
HELD_MARGIN = 4
# Medians over every fourth frame are as good as over all, at a quarter of the cost.
THINNING = 4


@dataclass(frozen=True, slots=True)
class Traits:
    audible_share: float
    voiced_share: float
    """Of the audible frames."""
    level_range_db: float
    change_db: float
    """How much the spectrum moves in 100 ms. Small for a held vowel."""
    timbre_variety_db: float
    """How much the loud frames' spectra differ. Small for one vowel, held or repeated."""
    pitch_step: float
    """Semitones from one frame to the next. A voice always drifts; an instrument does not."""
    harmonic_fit: float
    """How well the spectrum's peaks sit on the multiples of one pitch. Poor for chords."""
    persistence: float
    """How well those peaks stay put."""
    purity_db: float
    """The two strongest components against all the rest."""
    near_peak_share: float
    colour_db: Floats
    """The loud frames' mean spectrum, in bands."""
    held: Flags
    """For each frame, whether it is part of a drawn-out sound."""


def describe(waveform: Floats, frames: Frames) -> Traits:
    levels = np.sort(frames.level_db)
    quiet, loud = levels[len(levels) // 10], levels[len(levels) * 9 // 10]
    bands = _band_levels(frames.power)
    change = np.abs(bands[CHANGE_LAG:] - bands[:-CHANGE_LAG]).mean(axis=1)
    timbres = bands[frames.level_db > loud - LOUD_RANGE_DB]
    timbres = timbres - timbres.mean(axis=1, keepdims=True)
    steps = 12 * np.abs(np.diff(np.log2(frames.pitch_hz)))[frames.voiced[1:] & frames.voiced[:-1]]
    audible, power = frames.audible[::THINNING], frames.power[::THINNING]
    ripples = _ripples(power)
    comb = np.cos(np.float32(2 * np.pi) * _RIPPLE_HZ / frames.pitch_hz[::THINNING, None])
    magnitude = np.abs(waveform)
    return Traits(
        audible_share=float(frames.audible.mean()),
        voiced_share=float(frames.voiced.sum() / max(frames.audible.sum(), 1)),
        level_range_db=float(loud - quiet),
        change_db=_median(change[frames.audible[CHANGE_LAG:] | frames.audible[:-CHANGE_LAG]]),
        timbre_variety_db=float(timbres.std(axis=0).mean()),
        pitch_step=_median(steps),
        harmonic_fit=_median((ripples * comb).sum(axis=1)[audible]) / (len(_RIPPLE_HZ) / 2) ** 0.5,
        persistence=_median((ripples[1:] * ripples[:-1]).sum(axis=1)[audible[1:] & audible[:-1]]),
        purity_db=_purity_db(power[audible]),
        near_peak_share=np.count_nonzero(magnitude > NEAR_PEAK * magnitude.max()) / len(magnitude),
        colour_db=timbres.mean(axis=0),
        held=_held(change, frames.voiced),
    )


_RIPPLE_HZ = BIN_HZ[HARMONIC_BINS][ENVELOPE_BINS // 2 + 1 : -(ENVELOPE_BINS // 2)]


def _band_levels(power: Floats) -> Floats:
    bands = np.add.reduceat(power[:, : BAND_EDGES[-1]], BAND_EDGES[:-1], axis=1)
    bands[1:-1] += bands[:-2] + bands[2:]
    # Floors keep the noise in empty bands from counting as change.
    floor = bands.sum(axis=1, keepdims=True) * 1e-3 + bands.max() * 1e-5 + 1e-12
    levels: Floats = 10 * np.log10(bands + floor)
    return levels


def _ripples(power: Floats) -> Floats:
    """Log spectra with their envelopes taken out, as unit vectors."""
    power = power[:, HARMONIC_BINS]
    spectra = np.log(power + power.max(axis=1, keepdims=True) * 1e-5 + 1e-12)
    sums = np.cumsum(spectra, axis=1)
    envelopes = (sums[:, ENVELOPE_BINS:] - sums[:, :-ENVELOPE_BINS]) / ENVELOPE_BINS
    ripples = spectra[:, ENVELOPE_BINS // 2 + 1 : -(ENVELOPE_BINS // 2)] - envelopes
    units: Floats = ripples / (np.linalg.norm(ripples, axis=1, keepdims=True) + 1e-9)
    return units


def _purity_db(power: Floats) -> float:
    # Tilted upwards, or a soft "oo" with one strong harmonic would pass for a tone.
    tilted = np.sort((power * BIN_HZ)[:, : BAND_EDGES[-1]], axis=1)
    rest = tilted[:, :-TWO_TONES_BINS].sum(axis=1) / (tilted.sum(axis=1) + 1e-12)
    return float(-10 * np.log10(_median(rest) + 1e-6))


def _held(change: Floats, voiced: Flags) -> Flags:
    still = (change < HELD_CHANGE_DB) & voiced[CHANGE_LAG:] & voiced[:-CHANGE_LAG]
    held = np.zeros(len(voiced), np.bool_)
    for start in np.flatnonzero(sliding_window_view(still, HELD_FRAMES).all(axis=1)):
        held[max(start - HELD_MARGIN, 0) : start + HELD_FRAMES + CHANGE_LAG + HELD_MARGIN] = True
    return held


def _median(values: NDArray[np.floating]) -> float:
    return float(np.sort(values)[len(values) // 2]) if len(values) else 0.0

"""Praat's answer for each voice measure, under the names of a result's `measures`."""

import numpy as np
import parselmouth
from parselmouth.praat import call

from voxscreen.models.pitch import HIGHEST_HZ, LOWEST_HZ
from voxscreen.models.telephone import SAMPLE_RATE

SILENCE_DB = -25


def sound_of(waveform):
    return parselmouth.Sound(waveform.astype(float), SAMPLE_RATE)


def pitch_at(sound, times):
    """NaN where unvoiced."""
    pitch = sound.to_pitch_ac(pitch_floor=LOWEST_HZ, pitch_ceiling=HIGHEST_HZ)
    return np.array([pitch.get_value_at_time(time) for time in times])


def pitch_measures(sound):
    hertz = pitch_at(sound, np.arange(0, sound.duration, 0.01))
    lower, upper = np.nanpercentile(12 * np.log2(hertz), [25, 75])
    return {"pitch_hz": np.exp(np.nanmean(np.log(hertz))), "pitch_spread_semitones": upper - lower}


def syllable_rate(sound):
    """De Jong and Wempe's method, on Praat's intensity and pitch."""
    intensity = sound.to_intensity(50)
    levels, times = intensity.values[0], intensity.xs()
    floor = np.quantile(levels, 0.99) + SILENCE_DB
    peaks = [at for at in range(1, len(levels) - 1) if max(levels[at - 1], floor) < levels[at] >= levels[at + 1]]
    pitch = sound.to_pitch_ac(
        0.02, 30, max_number_of_candidates=4, voicing_threshold=0.25, voiced_unvoiced_cost=0.25, pitch_ceiling=450
    )
    nuclei = [
        peak
        for peak, following in zip(peaks, [*peaks[1:], len(levels)], strict=True)
        if levels[peak] - levels[peak:following].min() > 2 and not np.isnan(pitch.get_value_at_time(times[peak]))
    ]
    return len(nuclei) / sound.duration


def intervals(sound, shortest_silence):
    """The lengths of the stretches of sound, and of the silences between them."""
    grid = call(sound, "To TextGrid (silences)", 100, 0, SILENCE_DB, shortest_silence, 0.05, "silent", "sounding")
    count = call(grid, "Get number of intervals", 1)
    sounds, silences = [], []
    for number in range(1, count + 1):
        length = call(grid, "Get end time of interval", 1, number) - call(grid, "Get start time of interval", 1, number)
        if call(grid, "Get label of interval", 1, number) == "sounding":
            sounds.append(length)
        elif 1 < number < count:
            silences.append(length)
    return sounds, silences


def phonation_measures(sound):
    pulses = call(sound, "To PointProcess (periodic, cc)", LOWEST_HZ, HIGHEST_HZ)
    cepstra = call(sound, "To PowerCepstrogram", 60, 0.002, SAMPLE_RATE / 2, 50)
    trend = (0.001, 0, "Straight", "Least squares")
    return {
        "cpps_db": call(cepstra, "Get CPPS", "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", *trend),
        "jitter_percent": 100 * call(pulses, "Get jitter (local)", 0, 0, 1e-4, 0.02, 1.3),
        "shimmer_percent": 100 * call([sound, pulses], "Get shimmer (local)", 0, 0, 1e-4, 0.02, 1.3, 1.6),
        "hnr_db": call(sound.to_harmonicity_cc(0.01, LOWEST_HZ, 0.1, 1.0), "Get mean", 0, 0),
        "tremor_percent": _tremor(sound),
    }


def _tremor(sound):
    """Praat has no tremor measure, so this is its pitch contour through its own 3-12 Hz filter."""
    times = np.arange(0, sound.duration, 0.01)
    contour = np.log(pitch_at(sound, times))
    known = np.abs(contour - np.nanmedian(contour)) < np.log(2) / 2
    contour = np.interp(times, times[known], contour[known])
    swing = call(parselmouth.Sound(contour - contour.mean(), 100), "Filter (pass Hann band)", 3, 12, 0.25).values[0]
    return 100 * np.sqrt(np.average(swing**2, weights=np.hanning(len(swing)) ** 2))

"""Says of each 20 ms frame whether someone is speaking."""

import numpy as np
import webrtcvad
from numpy.typing import NDArray

from ...models.pitch import FRAME, FRAMES_PER_SECOND, HOP, autocorrelate, power_spectra
from ...models.telephone import FULL_SCALE, SAMPLE_RATE, Pcm, to_floats

# webrtcvad drops soft voices, and a soft voice is a sign of the disease, so it hears a levelled copy.
LEVELLED_DBFS = -20
PEAK_DECAY_DB_PER_SECOND = 1
SILENCE_DBFS = -72
SOFTEST_PEAK_DBFS = -55
ACTIVE_RANGE_DB = 30
# It also comes to take a held vowel for background, so a periodic sound keeps an utterance open.
HOLD_RANGE_DB = 26
HOLD_PERIODICITY = 0.4


class VoiceActivity:
    """One per stream. Its answers do not depend on how many frames it is given at a time."""

    def __init__(self, vad_mode: int) -> None:
        self._vad = webrtcvad.Vad(vad_mode)
        self._frames_seen = 0
        self._undecayed_peak = float(SOFTEST_PEAK_DBFS)
        self._previous: Pcm = np.zeros(FRAME - HOP, np.int16)
        self._active = False

    def judge(self, samples: Pcm) -> tuple[list[bool], list[float]]:
        """For a whole number of frames: whether each is active, and its level in dBFS."""
        frames = samples.reshape(-1, HOP).astype(np.float64)
        frames -= frames.sum(axis=1, keepdims=True) // HOP
        levels = 10 * np.log10((np.einsum("ij,ij->i", frames, frames) + 1) / (HOP * FULL_SCALE**2))
        peaks = self._follow_peaks(levels)
        frames *= 10 ** ((LEVELLED_DBFS - peaks[:, None]) / 20)
        levelled = frames.clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16).tobytes()
        history = np.concatenate([self._previous, samples])
        self._previous = history[HOP - FRAME :].copy()

        activity, frame_levels = [], levels.tolist()
        for index, (level, peak) in enumerate(zip(frame_levels, peaks.tolist(), strict=True)):
            start = index * HOP
            heard = self._vad.is_speech(levelled[2 * start : 2 * (start + HOP)], SAMPLE_RATE)
            if not heard and self._active and level > peak - HOLD_RANGE_DB:
                heard = _is_periodic(history[start : start + FRAME])
            self._active = heard and level > SILENCE_DBFS and level > peak - ACTIVE_RANGE_DB
            activity.append(self._active)
        return activity, frame_levels

    def _follow_peaks(self, levels: NDArray[np.float64]) -> NDArray[np.float64]:
        """The loudest level so far, fading with time."""
        first, self._frames_seen = self._frames_seen, self._frames_seen + len(levels)
        decay = np.arange(first, self._frames_seen) * (PEAK_DECAY_DB_PER_SECOND / FRAMES_PER_SECOND)
        undecayed = np.maximum(np.maximum.accumulate(levels + decay), self._undecayed_peak)
        self._undecayed_peak = float(undecayed[-1])
        peaks: NDArray[np.float64] = np.maximum(undecayed - decay, SOFTEST_PEAK_DBFS)
        return peaks


def _is_periodic(frame: Pcm) -> bool:
    return bool(autocorrelate(power_spectra(to_floats(frame[None]))).max() > HOLD_PERIODICITY)

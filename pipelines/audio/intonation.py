"""The spread of pitch over a caller's last few seconds of speech. One window is too short to show it well."""

from collections import deque
from dataclasses import replace

import numpy as np

from ...models.measures import spread_in_semitones
from ...models.telephone import Floats
from .windows import Window

FEWEST_SECONDS, ENOUGH_SECONDS = 5, 7


class Intonation:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, Floats]] = deque()

    def add(self, window: Window) -> Window:
        """The window, with `recent_pitch_spread` among its measures once there has been enough speech."""
        self._recent.append((window.seconds, window.contour))
        seconds = sum(length for length, _ in self._recent)
        while seconds - self._recent[0][0] >= ENOUGH_SECONDS:
            seconds -= self._recent.popleft()[0]
        if seconds < FEWEST_SECONDS or not len(window.contour):
            return window
        spread = spread_in_semitones(np.concatenate([contour for _, contour in self._recent]))
        return replace(window, measures=window.measures | {"recent_pitch_spread": spread})

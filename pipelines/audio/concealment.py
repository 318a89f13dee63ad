"""Fills a short loss so that the audio on either side keeps its place in time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...models.pitch import HIGHEST_HZ, LOWEST_HZ
from ...models.telephone import SAMPLE_RATE, Pcm

MATCHED = 80
SHORTEST_PERIOD, LONGEST_PERIOD = SAMPLE_RATE // HIGHEST_HZ, SAMPLE_RATE // LOWEST_HZ
HISTORY = MATCHED + LONGEST_PERIOD


def conceal(history: Pcm, length: int) -> Pcm:
    """Repeat the last pitch period, as handsets do. Silence would read as a break in the voice."""
    recent = np.zeros(HISTORY)
    recent[HISTORY - min(len(history), HISTORY) :] = history[-HISTORY:]
    earlier = sliding_window_view(recent[:-SHORTEST_PERIOD], MATCHED)
    period = LONGEST_PERIOD - int(np.square(earlier - recent[-MATCHED:]).sum(axis=1).argmin())
    return np.resize(recent[-period:], length).astype(np.int16)

"""The bootstrap by speaker: whoever is drawn brings all their calls."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .intervals import DRAWS, SEED, Figure, Numbers, from_draws

Statistic = Callable[[Numbers], Numbers]
"""From how often each call was drawn (draws, calls) to a value for each draw."""

LARGEST_BLOCK = 1 << 21


def bootstrap(statistic: Statistic, speakers: ArrayLike, is_patient: ArrayLike) -> Figure:
    """Patients and controls are drawn apart, so that every draw has both. One speaker alone gives no interval."""
    _, owner = np.unique(speakers, return_inverse=True)
    share_as_patient = np.bincount(owner, np.asarray(is_patient, bool)) / np.bincount(owner)
    strata = [np.flatnonzero(side) for side in (share_as_patient > 0, share_as_patient == 0) if side.any()]
    random, block = np.random.default_rng(SEED), max(LARGEST_BLOCK // len(owner), 1)

    def draw(count: int) -> Numbers:
        times = np.zeros((count, len(share_as_patient)))
        for members in strata:
            times[:, members] = random.multinomial(len(members), np.full(len(members), 1 / len(members)), count)
        return statistic(times[:, owner])

    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(np.ones((1, len(owner))))[0])
        if min(map(len, strata)) == 1:
            return Figure.of(value)
        return from_draws(value, np.concatenate([draw(min(block, DRAWS - done)) for done in range(0, DRAWS, block)]))


def ratio(parts: ArrayLike, wholes: ArrayLike, speakers: ArrayLike) -> Figure:
    """Of the two totals."""
    above, below = np.asarray(parts, float), np.asarray(wholes, float)
    return _of_one_group(lambda times: (times @ above) / (times @ below), speakers)


def median(values: ArrayLike, speakers: ArrayLike) -> Figure:
    order = np.argsort(values)
    ascending = np.asarray(values, float)[order]

    def statistic(times: Numbers) -> Numbers:
        so_far = times[:, order].cumsum(axis=1)
        half = so_far[:, -1:] / 2
        return np.asarray((ascending[(so_far >= half).argmax(axis=1)] + ascending[(so_far > half).argmax(axis=1)]) / 2)

    return _of_one_group(statistic, speakers)


def _of_one_group(statistic: Statistic, speakers: ArrayLike) -> Figure:
    return bootstrap(statistic, speakers, np.zeros(np.size(speakers))) if np.size(speakers) else Figure.of(math.nan)

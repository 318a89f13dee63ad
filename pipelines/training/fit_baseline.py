"""Estimates how control callers' evidence varies, from scores of voices that the network never heard."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..screening.baseline import Baseline, StreamBaseline
from ..screening.evidence import Stream

Series = Mapping[tuple[str, str], NDArray[np.float64]]
"""One stream's values in capture order, for each speaker and call."""

FAR_LAG = 3
LARGEST_LAG_CORRELATION = 0.9
# With few callers the estimate can fall to zero, which would let a long call's score grow without bound.
LEAST_BETWEEN_SHARE = 0.25
# For streams that too few calls have both of. Age and hoarseness raise all of them, so zero would be rash.
ASSUMED_CORRELATION = 0.3
FEWEST_PAIRS = 19


def fit_baseline(series: Mapping[Stream, Series]) -> Baseline:
    correlation = np.eye(len(series))
    for (one, first), (other, second) in combinations(enumerate(series.values()), 2):
        correlation[one, other] = correlation[other, one] = _correlation(first, second)
    streams = tuple(_fit_stream(stream, calls) for stream, calls in series.items())
    return Baseline(streams=streams, correlation=correlation.tolist())


def _fit_stream(stream: Stream, calls: Series) -> StreamBaseline:
    next_door, far = _semivariance(calls, range(1, 2)), _semivariance(calls, range(FAR_LAG, 2 * FAR_LAG))
    within = max(far, next_door)
    calls_made = Counter(speaker for speaker, _ in calls)
    weights = [1 / calls_made[speaker] for speaker, _ in calls]
    means = np.array([values.mean() for values in calls.values()])
    mean = float(np.average(means, weights=weights))
    total = max(float(np.average(np.square(means - mean), weights=weights)), 1e-6)
    fitted = StreamBaseline(
        **stream.model_dump(),
        mean=mean,
        between=total,
        within=within,
        lag_correlation=min(1 - next_door / within, LARGEST_LAG_CORRELATION) if next_door else 0,
    )
    sampling = np.average([fitted.sampling_variance(len(values)) for values in calls.values()], weights=weights)
    return fitted.model_copy(update={"between": max(total - float(sampling), LEAST_BETWEEN_SHARE * total)})


def _semivariance(calls: Series, lags: range) -> float:
    """Half the mean squared step over these lags. Unlike a deviation from a call's mean, short calls do not bias it."""
    steps = np.concatenate([values[lag:] - values[:-lag] for values in calls.values() for lag in lags])
    return float(np.square(steps).mean() / 2) if len(steps) else 0.0


def _correlation(first: Series, second: Series) -> float:
    pairs = np.array([(values.mean(), second[call].mean()) for call, values in first.items() if call in second])
    if len(pairs) < FEWEST_PAIRS or not pairs.std(axis=0).all():
        return ASSUMED_CORRELATION
    return max(float(np.corrcoef(pairs.T)[0, 1]), 0)

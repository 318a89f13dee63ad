"""Estimates how control callers' evidence varies, from scores of voices that the network never heard."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ..screening.baseline import Baseline, StreamBaseline
from ..screening.evidence import Stream

Series = Mapping[tuple[str, str], NDArray[np.float64]]
"""One stream's values in capture order, for each speaker and call."""

FAR_LAG = 4
TAIL_QUANTILE = 0.95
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
    within, lag_correlation = _within_calls(calls)
    calls_made = Counter(speaker for speaker, _ in calls)
    weights = [1 / calls_made[speaker] for speaker, _ in calls]
    means = np.array([values.mean() for values in calls.values()])
    mean = float(np.average(means, weights=weights))
    total = max(
        float(np.average(np.square(means - mean), weights=weights)), _tail_variance(means - mean, weights), 1e-6
    )
    fitted = StreamBaseline(
        **stream.model_dump(),
        mean=mean,
        between=total,
        within=within,
        lag_correlation=lag_correlation,
    )
    sampling = np.average([fitted.sampling_variance(len(values)) for values in calls.values()], weights=weights)
    between = max(total - float(sampling), LEAST_BETWEEN_SHARE * total)
    # The few long calls that show `within` may vary more than the rest leave room for.
    return fitted.model_copy(
        update={"between": between, "within": within and within * (total - between) / float(sampling)}
    )


def _tail_variance(offsets: NDArray[np.float64], weights: list[float]) -> float:
    """That of a normal with the same upper tail. Logits are skewed, and one threshold must serve every stream."""
    tail = np.quantile(offsets, TAIL_QUANTILE, weights=weights, method="inverted_cdf")
    return float(max(tail, 0) / NormalDist().inv_cdf(TAIL_QUANTILE)) ** 2


def _within_calls(calls: Series) -> tuple[float, float]:
    """The variance of one caller's windows, and their lag-one correlation.

    That is the value which inflates a long mean as much as all the near lags together do. A stream that looks back
    over several windows fades faster than its plain lag-one correlation would suggest.
    """
    near = [found for lag in range(1, FAR_LAG) if (found := _semivariance(calls, range(lag, lag + 1)))]
    if not near:
        return 0.0, 0.0
    variance = max(_semivariance(calls, range(FAR_LAG, 2 * FAR_LAG)), near[0])
    inflation = 1 + 2 * sum(max(1 - each / variance, 0) for each in near)
    return variance, (inflation - 1) / (inflation + 1)


def _semivariance(calls: Series, lags: range) -> float:
    """Half the mean squared step over these lags. Unlike a deviation from a call's mean, short calls do not bias it."""
    steps = np.concatenate([values[lag:] - values[:-lag] for values in calls.values() for lag in lags])
    return float(np.square(steps).mean() / 2) if len(steps) else 0.0


def _correlation(first: Series, second: Series) -> float:
    pairs = np.array([(values.mean(), second[call].mean()) for call, values in first.items() if call in second])
    if len(pairs) < FEWEST_PAIRS or not pairs.std(axis=0).all():
        return ASSUMED_CORRELATION
    return max(float(np.corrcoef(pairs.T)[0, 1]), 0)

"""Where to put the threshold so that a chosen share of control callers pass it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import copy

import numpy as np

from ..audio.settings import Kind
from .baseline import Baseline, Rule, Tallies

# Every window is a look at first. Later the mean moves so slowly that one look in ten misses nothing.
EVERY_LOOK, LATER_LOOKS = 30, 10

Peaks = Mapping[str, Sequence[float]]
"""For each distinct caller, the highest score of each of their calls."""


def fewest_callers(alert_rate: float) -> int:
    return math.ceil(1 / alert_rate - 1e-9) - 1


def conformal_threshold(peaks: Peaks, alert_rate: float) -> float:
    """The ceil((M + 1)(1 - rate))-th smallest peak of M callers, or the largest if they are too few.

    A caller's calls share one caller's weight, so that ringing often gives nobody more say.
    """
    values = np.concatenate([np.asarray(calls) for calls in peaks.values()])
    weights = np.concatenate([np.full(len(calls), 1 / len(calls)) for calls in peaks.values()])
    order = values.argsort()
    rank = weights[order].cumsum().searchsorted((len(peaks) + 1) * (1 - alert_rate) - 1e-9)
    return float(values[order][min(int(rank), len(values) - 1)])


def peak_if_longer(
    baseline: Baseline, tallies: Tallies, rule: Rule, windows: int, random: np.random.Generator
) -> float:
    """The highest score that a call would go on to reach if its speech lasted for `windows` windows.

    No corpus has calls that long, so the rest is simulated from the fitted variances.
    """
    scores = (baseline.score_call(later, rule) for later in _continue(baseline, tallies, windows, random))
    return max((estimate.score for estimate in scores if estimate), default=-math.inf)


def _continue(baseline: Baseline, tallies: Tallies, windows: int, random: np.random.Generator) -> Iterator[Tallies]:
    tallies = {name: copy(tally) for name, tally in tallies.items()}
    streams = [stream for stream in baseline.streams if stream.kind is Kind.SPEECH and stream.name in tallies]
    if not streams:
        return
    futures = []
    for stream in streams:
        tally, r = tallies[stream.name], stream.lag_correlation
        trust = stream.between / (stream.between + stream.sampling_variance(tally.count))
        offset = random.normal(
            stream.mean + trust * (tally.mean - stream.mean), math.sqrt(stream.between * (1 - trust))
        )
        shocks = random.normal(0, math.sqrt(stream.within * (1 - r * r)), windows)
        futures.append((offset + np.convolve(shocks, r ** np.arange(windows))[:windows]).tolist())
    for count in range(tallies[streams[0].name].count, windows):
        for stream, future in zip(streams, futures, strict=True):
            stream.tally(tallies[stream.name], future[count])
        if count < EVERY_LOOK or count % LATER_LOOKS == 0:
            yield tallies

"""How control callers' evidence behaves, and the scores that measure a caller against it.

A caller's voice and handset add a fixed offset to all their windows. More windows measure that offset better
and never remove it, so the spread between callers stays in the denominator however long the call.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from .evidence import Stream, Tally

Rule = Literal["running", "mean", "max", "vote"]
Tallies = Mapping[str, Tally]

# A window votes when it is one deviation above the controls, as this share of theirs is.
CONTROL_VOTES = 0.159


class Estimate(NamedTuple):
    score: float
    """Standard deviations above the control callers."""
    error: float
    """The standard error that more voice would remove, in the same units."""


class StreamBaseline(Stream, frozen=True):
    mean: float
    between: float = Field(gt=0)
    """The variance of callers' offsets."""
    within: float = Field(ge=0)
    """The variance of one caller's windows."""
    lag_correlation: float = Field(ge=0, lt=1)

    @property
    def window_deviation(self) -> float:
        return math.sqrt(self.between + self.within)

    def capped(self, score: float) -> float:
        return score if self.ceiling is None else min(score, self.ceiling)

    def tally(self, tally: Tally, value: float) -> None:
        tally.add(value, is_vote=value > self.mean + self.window_deviation)

    def sampling_variance(self, count: int) -> float:
        """The variance of the mean of `count` successive windows around their caller's offset."""
        r = self.lag_correlation
        inflation = 1 + 2 * r / (1 - r) * (1 - (1 - r**count) / (count * (1 - r)))
        return self.within * inflation / count

    def estimate(self, tally: Tally, rule: Rule) -> Estimate:
        noise = self.sampling_variance(tally.count)
        match rule:
            case "running":
                score = (tally.mean - self.mean) / math.sqrt(self.between + noise)
            case "mean":
                score = (tally.mean - self.mean) / math.sqrt(self.between)
            case "max":
                score = (tally.peak - self.mean) / self.window_deviation
            case "vote":
                spread = math.sqrt(CONTROL_VOTES * (1 - CONTROL_VOTES))
                score = (tally.votes / tally.count - CONTROL_VOTES) / spread
        return Estimate(score, math.sqrt(noise / (self.between + noise)))


class Baseline(BaseModel, frozen=True, extra="forbid"):
    streams: tuple[StreamBaseline, ...] = Field(min_length=1)
    correlation: tuple[tuple[float, ...], ...]
    """Between the streams' scores, over control callers."""
    between_call_share: float = Field(0.3, ge=0, le=1)
    """How much of an offset changes from one call to the next. Assumed: no corpus has repeated calls."""

    def score_call(self, tallies: Tallies, rule: Rule = "running") -> Estimate | None:
        return self.fuse(
            {
                index: stream.estimate(tallies[stream.name], rule)
                for index, stream in enumerate(self.streams)
                if stream.name in tallies
            }
        )

    def score_caller(self, calls: Sequence[Tallies]) -> Estimate | None:
        """All of one person's calls together. Repeating calls averages out the line, never the voice."""
        estimates = {}
        for index, stream in enumerate(self.streams):
            tallies = [call[stream.name] for call in calls if stream.name in call]
            if not tallies:
                continue
            per_call = stream.between * self.between_call_share
            weights = [1 / (per_call + stream.sampling_variance(tally.count) + 1e-12) for tally in tallies]
            mean = sum(weight * tally.mean for weight, tally in zip(weights, tallies, strict=True)) / sum(weights)
            noise = 1 / sum(weights)
            deviation = math.sqrt(stream.between - per_call + noise)
            estimates[index] = Estimate((mean - stream.mean) / deviation, math.sqrt(noise) / deviation)
        return self.fuse(estimates)

    def fuse(self, estimates: Mapping[int, Estimate]) -> Estimate | None:
        """The weighted sum of whichever streams there are, scaled so that controls still deviate by one."""
        if not estimates:
            return None
        weights = {index: self.streams[index].weight for index in estimates}
        deviation = math.sqrt(
            sum(weights[one] * weights[other] * self.correlation[one][other] for one in weights for other in weights)
        )
        score = sum(
            weights[index] * self.streams[index].capped(estimate.score) for index, estimate in estimates.items()
        )
        error = math.hypot(*(weights[index] * estimate.error for index, estimate in estimates.items()))
        return Estimate(score / deviation, error / deviation)

"""Figures with 95% intervals, and rates whose intervals allow for one speaker making several calls."""

import math
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel
from scipy.stats import beta

Numbers = NDArray[np.float64]

TAILS = (0.025, 0.975)
DRAWS = 2000
# Fixed, so that the same cases always give the same interval.
SEED = 0
DECIMALS = 6


class Figure(BaseModel, frozen=True):
    """A part that is undefined or unbounded is None, so that a figure is always valid JSON."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    style: ClassVar[str] = "z.2f"

    @classmethod
    def of(cls, value: float, low: float = math.nan, high: float = math.nan, **counts: int) -> Self:
        """The interval is stretched to hold the value, which one made from draws may just miss."""
        parts = {"value": value, "low": min(low, value), "high": max(high, value)}
        finite = {name: round(float(part), DECIMALS) for name, part in parts.items() if math.isfinite(part)}
        return cls.model_validate(finite | counts)

    @property
    def numbers(self) -> Numbers:
        """Value, low and high, with NaN for None, to calculate with."""
        return np.array([self.value, self.low, self.high], float)

    def text(self, style: str = "") -> str:
        return f"{self.value_text(style)} {self.interval_text(style)}".strip()

    def value_text(self, style: str = "") -> str:
        return self._number(self.value, style)

    def interval_text(self, style: str = "") -> str:
        if self.low is None and self.high is None:
            return ""
        return f"({self._number(self.low, style)} to {self._number(self.high, style)})"

    def _number(self, part: float | None, style: str) -> str:
        return "n/a" if part is None else format(part, style or self.style)


class Share(Figure, frozen=True):
    style = "z.1%"


class Rate(Share, frozen=True):
    count: int
    calls: int
    speakers: int


def rate(happened: ArrayLike, speakers: ArrayLike) -> Rate:
    """The share of calls in which something happened. With a call each, the interval is Clopper and Pearson's."""
    events = np.asarray(happened, bool)
    counts = {"count": int(events.sum()), "calls": len(events), "speakers": len(np.unique(speakers))}
    if not len(events):
        return Rate.of(math.nan, **counts)
    hits, misses = effective_counts(events, speakers)
    low = beta.ppf(TAILS[0], hits, misses + 1) if hits else 0
    high = beta.ppf(TAILS[1], hits + 1, misses) if misses else 1
    return Rate.of(float(events.mean()), low, high, **counts)


def change_in_rate(before: ArrayLike, after: ArrayLike, speakers: ArrayLike) -> Share:
    """For the same calls twice. The interval joins those of the calls that gained the event and that lost it."""
    was, now = np.asarray(before, bool), np.asarray(after, bool)
    gained, lost = (rate(changed, speakers).numbers for changed in (now & ~was, was & ~now))
    change = gained[0] - lost[0]
    below = math.hypot(gained[0] - gained[1], lost[2] - lost[0])
    above = math.hypot(gained[2] - gained[0], lost[0] - lost[1])
    return Share.of(change, change - below, change + above)


def effective_counts(events: NDArray[np.bool_], speakers: ArrayLike) -> tuple[float, float]:
    """How many independent hits and misses the calls are worth.

    After Korn and Graubard, "Confidence intervals for proportions with small expected number of positive counts
    estimated from survey data". Where the data cannot say, a speaker's calls are taken always to agree.
    """
    _, owner, calls = np.unique(speakers, return_inverse=True, return_counts=True)
    total, share = len(events), float(events.mean())
    worth = total**2 / float(np.square(calls).sum())
    if len(calls) > 1 and 0 < share < 1:
        spread = float(np.square(np.bincount(owner, events) - share * calls).sum()) * len(calls) / (len(calls) - 1)
        worth = float(np.clip(share * (1 - share) * total**2 / max(spread, 1e-12), worth, total))
    return share * worth, (1 - share) * worth


def from_draws(value: float, draws: Numbers) -> Figure:
    """The percentile interval of those draws in which the figure is defined."""
    defined = draws[np.isfinite(draws)]
    return Figure.of(value, *np.quantile(defined, TAILS)) if len(defined) and math.isfinite(value) else Figure.of(value)

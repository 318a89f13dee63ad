"""Evidence streams: the numbers that a window yields, and what is kept of them."""

import math
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from ..audio.settings import Kind
from ..audio.windows import Window

Source = Literal["network", "pitch_spread", "tremor", "jitter", "shimmer"]
# Which measure of a window each reads, and whether patients have more of it or less.
MEASURE_STREAMS = {
    "pitch_spread": ("recent_pitch_spread", -1),
    "tremor": ("tremor_percent", 1),
    "jitter": ("jitter_percent", 1),
    "shimmer": ("shimmer_percent", 1),
}
# Keeps the logarithm of a measure that comes out as zero finite.
SMALLEST_MEASURE = 0.01


class Stream(BaseModel, frozen=True, extra="forbid"):
    """One number for each window of a kind. Higher is more like the patients."""

    kind: Kind
    source: Source = "network"
    weight: float = Field(1.0, gt=0)
    ceiling: float | None = Field(None, gt=0, exclude_if=lambda ceiling: ceiling is None)
    """The most deviations that it counts for, so that a stream which is not trusted cannot alert by itself."""

    @property
    def name(self) -> str:
        return f"{self.kind}.{self.source}"

    def read(self, window: Window, logit: float) -> float | None:
        if window.kind is not self.kind:
            return None
        if self.source == "network":
            return logit
        measure, sign = MEASURE_STREAMS[self.source]
        return sign * math.log(window.measures[measure] + SMALLEST_MEASURE) if measure in window.measures else None


@dataclass(slots=True)
class Tally:
    """A stream over one call. Audio is never kept, so this is all that later work has."""

    count: int = 0
    mean: float = 0.0
    peak: float = 0.0
    votes: int = 0

    def add(self, value: float, *, is_vote: bool) -> None:
        self.count += 1
        self.mean += (value - self.mean) / self.count
        self.peak = value if self.count == 1 else max(self.peak, value)
        self.votes += is_vote

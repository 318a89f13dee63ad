"""The running score of one call."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..audio.gate import Drop
from ..audio.settings import Kind
from ..audio.windows import Window
from .baseline import Baseline, Estimate, Rule, Tallies
from .evidence import Tally
from .results import CallerAggregate, Outcome, Reason, Result

# What such a call had gathered may not be the caller's voice, or not one that the model can judge.
DOUBTFUL = (Reason.MIXED_AUDIO, Drop.UNFAMILIAR)


class RunningScore:
    """Takes windows in capture order. A kind of utterance counts once there is enough voice of that kind."""

    def __init__(self, baseline: Baseline, enough_voice: Mapping[Kind, float], rule: Rule) -> None:
        self._baseline = baseline
        self._enough_voice = enough_voice
        self._rule = rule
        self._tallies: dict[str, Tally] = defaultdict(Tally)
        self.seconds: dict[Kind, float] = defaultdict(float)
        self.latest: Estimate | None = None
        self.peak: float | None = None

    @property
    def evidence(self) -> Tallies:
        return {
            stream.name: self._tallies[stream.name]
            for stream in self._baseline.streams
            if stream.name in self._tallies and self.seconds[stream.kind] >= self._enough_voice[stream.kind]
        }

    @property
    def provisional(self) -> Estimate | None:
        return self.latest or self._baseline.score_call(self._tallies, self._rule)

    def add(self, window: Window, logit: float) -> None:
        self.seconds[window.kind] += window.seconds
        for stream in self._baseline.streams:
            if (value := stream.read(window, logit)) is not None:
                stream.tally(self._tallies[stream.name], value)
        self.latest = self._baseline.score_call(self.evidence, self._rule)
        if self.latest and (self.peak is None or self.latest.score > self.peak):
            self.peak = self.latest.score


def aggregate_caller(baseline: Baseline, results: Sequence[Result]) -> CallerAggregate:
    """Over one caller's results, which must all be from the model that `baseline` belongs to."""
    scored = [result for result in results if result.evidence and result.reason not in DOUBTFUL]
    estimate = baseline.score_caller([result.evidence for result in scored])
    return CallerAggregate(
        calls=len(scored),
        reviews=sum(result.outcome is Outcome.REVIEW for result in scored),
        score=estimate.score if estimate else None,
        voice_seconds=round(sum(result.voice_seconds for result in scored), 2),
    )

"""One call, from its cuts to its result. The daemon, `screen`, the trainer and the calibrator all use this."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy

from ..audio.cutter import Cut
from ..audio.gate import Drop
from ..audio.windows import Dropped, Window
from .aggregate import RunningScore
from .baseline import Rule
from .manifest import Manifest
from .results import Look, Outcome, Reason, Result
from .voice_measures import MeasureGatherer

# Sound that was the caller's voice. With more of it dropped than scored, a quiet result would mislead.
UNHEARD = (Drop.OVERLOAD, Drop.MODEL_ERROR, Drop.UNFAMILIAR)
# Sound that is merely not enough of a test.
NOT_A_FAULT = (Drop.HESITATION,)


class Screening:
    def __init__(self, manifest: Manifest, rule: Rule = "running", *, shadow: bool = False) -> None:
        self.manifest = manifest
        self.threshold = manifest.threshold(rule)
        self.dropped: dict[Drop, float] = defaultdict(float)
        self.alerted = False
        self._rule = rule
        self._shadow = shadow
        self._score = RunningScore(manifest.baseline, manifest.enough_voice, rule)
        self._measures = MeasureGatherer()

    @property
    def voice_seconds(self) -> float:
        return round(sum(self._score.seconds.values()), 2)

    def vet(self, cut: Cut) -> Cut:
        """The cut as it is, unless it is a window unlike anything that the model was trained on."""
        if isinstance(cut, Dropped):
            return cut
        familiarity = self.manifest.familiarity.get(cut.kind)
        return cut if familiarity and familiarity.admits(cut.profile) else Dropped(Drop.UNFAMILIAR, cut.seconds)

    def drop(self, dropped: Dropped) -> None:
        self.dropped[dropped.reason] += dropped.seconds

    def record(self, window: Window, logits: Iterable[float]) -> Look:
        """Take in a vetted window, in capture order, with the network's logit for each kind."""
        self._score.add(window, float(dict(zip(self.manifest.network.kinds, logits, strict=True))[window.kind]))
        self._measures.add(window)
        latest, shown = self._score.latest, self._score.provisional
        if latest and latest.score > self.threshold and not self._shadow and not self._mostly(Drop.UNFAMILIAR):
            self.alerted = True
        return Look(
            utterance=window.utterance,
            kind=window.kind,
            window_end=window.end,
            score=shown.score if shown else None,
            score_error=shown.error if shown else None,
            enough_voice=latest is not None,
            threshold=self.threshold,
            voice_seconds=self.voice_seconds,
        )

    def result(self, call_id: str, cut_short: Reason | None = None) -> Result:
        """The result so far. A call that was `cut_short` is not assessable, unless an alert stands."""
        manifest, latest = self.manifest, self._score.latest
        reason = None if self.alerted else cut_short or self._reason()
        return Result(
            call_id=call_id,
            outcome=Outcome.REVIEW if self.alerted else Outcome.NOT_ASSESSABLE if reason else Outcome.NO_FLAG,
            reason=reason,
            score=self._score.peak,
            final_score=latest.score if latest else None,
            score_error=latest.error if latest else None,
            threshold=self.threshold,
            voice_seconds=self.voice_seconds,
            dropped_seconds={drop: round(seconds, 2) for drop, seconds in self.dropped.items()},
            measures=self._measures.measures(),
            evidence={name: copy(tally) for name, tally in self._score.evidence.items()},
            model=manifest.name,
            model_id=manifest.model_id,
            calibration=manifest.calibration.source,
            calibration_id=manifest.calibration.id,
            rule=self._rule,
            shadow=self._shadow,
        )

    def _reason(self) -> Reason | Drop | None:
        if self._score.peak is None:
            faults = {drop: seconds for drop, seconds in self.dropped.items() if drop not in NOT_A_FAULT}
            worst = max(faults, key=faults.__getitem__, default=None)
            return worst if worst and (worst in UNHEARD or self._mostly(worst)) else Reason.TOO_LITTLE_VOICE
        if unheard := next(filter(self._mostly, UNHEARD), None):
            return unheard
        if self._shadow:
            return Reason.SHADOW
        # Only unfamiliar audio holds an alert back, and such a call must not then pass as unflagged.
        return Drop.UNFAMILIAR if self._score.peak > self.threshold else None

    def _mostly(self, drop: Drop) -> bool:
        return self.dropped.get(drop, 0) > self.voice_seconds

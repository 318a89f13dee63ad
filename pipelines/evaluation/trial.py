"""Screens recordings with the models that may be tested on them: one for each fold, or one fixed checkpoint."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...models.telephone import Floats
from ..audio.cutter import Cut
from ..audio.windows import Window
from ..screening.baseline import Rule
from ..screening.manifest import Manifest
from ..screening.offline import replay
from ..screening.results import Result
from ..training.calibrate import Logits
from ..training.examples import Example
from .cases import Case, Cases


@dataclass(frozen=True, eq=False)
class Judge:
    """A calibrated model, and the recordings that are its to screen."""

    manifest: Manifest
    score: Callable[[Sequence[Window]], dict[Window, Floats]]
    examples: Sequence[Example]
    logits: Logits
    """Of the windows that are already scored."""

    def screen(self, calls: Sequence[tuple[str, Sequence[Cut]]], rule: Rule = "running") -> list[Result]:
        """Each call is an id and its cuts."""
        unscored = [cut for _, cuts in calls for cut in cuts if isinstance(cut, Window) and cut not in self.logits]
        logits: Mapping[Window, Floats] = {**self.logits, **self.score(unscored)} if unscored else self.logits
        return [replay(self.manifest, cuts, logits, rule).result(call_id) for call_id, cuts in calls]

    def cases(self, calls: Sequence[tuple[Example, Sequence[Cut]]], rule: Rule = "running") -> list[Case]:
        results = self.screen([(example.recording.speaker, cuts) for example, cuts in calls], rule)
        return [Case(example, result, self.manifest) for (example, _), result in zip(calls, results, strict=True)]


def screen_examples(judges: Iterable[Judge], rule: Rule = "running") -> Cases:
    return Cases(case for judge in judges for case in judge.cases([(each, each.call) for each in judge.examples], rule))

"""Scores every speaker with a network, a baseline and a threshold that were all made without them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from ...models.telephone import Floats
from ..audio.cutter import Cut
from ..audio.windows import Window
from ..screening.baseline import Rule
from ..screening.manifest import Manifest
from ..screening.offline import replay
from ..screening.results import Result
from .calibrate import calibrate, learnable_kinds
from .examples import Example
from .splits import assign_folds, check_separable
from .trainer import Trained, Trainer


@dataclass(frozen=True)
class Fold:
    test: list[Example]
    trained: Trained
    manifest: Manifest
    """Calibrated on the other folds' controls."""


class CrossValidation:
    def __init__(self, trainer: Trainer, examples: Sequence[Example]) -> None:
        recipe = trainer.recipe
        check_separable(examples)
        fold_of = assign_folds([example.recording for example in examples], recipe.folds, recipe.seed)
        splits = [
            (
                [example for example in examples if fold_of[example.recording.speaker] != fold],
                [example for example in examples if fold_of[example.recording.speaker] == fold],
            )
            for fold in range(recipe.folds)
        ]
        for training, _ in splits:
            learnable_kinds(training, recipe)  # refuses now, not hours in

        self.trainer = trainer
        self.examples = examples
        self.logits: dict[Window, Floats] = {}
        networks = []
        for number, (training, test) in enumerate(splits, 1):
            networks.append(trainer.fit(f"Fold {number} of {recipe.folds}", training))
            self.logits |= trainer.score(networks[-1].network, [window for each in test for window in each.windows])
        self.folds = [
            Fold(test, trained, calibrate(recipe, training, self.logits))
            for (training, test), trained in zip(splits, networks, strict=True)
        ]

    def screen(
        self, rule: Rule = "running", condition: Callable[[Example], Sequence[Cut]] = attrgetter("call")
    ) -> dict[Example, Result]:
        """Each recording's held-out result. `condition` may make another call of it, such as by another codec."""
        results = {}
        for fold in self.folds:
            calls = {example: condition(example) for example in fold.test}
            unscored = [
                cut for cuts in calls.values() for cut in cuts if isinstance(cut, Window) and cut not in self.logits
            ]
            logits = self.logits | self.trainer.score(fold.trained.network, unscored) if unscored else self.logits
            for example, cuts in calls.items():
                results[example] = replay(fold.manifest, cuts, logits, rule).result(example.recording.speaker)
        return results

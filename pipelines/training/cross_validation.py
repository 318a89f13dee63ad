"""Scores every speaker with a network, a baseline and a threshold that were all made without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ...models.network import Network
from ...models.telephone import Floats
from ..audio.windows import Window
from ..evaluation.trial import Judge
from ..screening.manifest import Manifest
from .calibrate import Logits, calibrate, learnable_kinds
from .examples import Example
from .splits import assign_folds
from .trainer import Trained, Trainer
from .units import Units


@dataclass(frozen=True)
class Fold:
    test: list[Example]
    trained: Trained
    manifest: Manifest
    """Calibrated on the other folds' controls."""


class CrossValidation:
    def __init__(
        self, trainer: Trainer, examples: Sequence[Example], *, folds: int | None = None, name: str = "Fold"
    ) -> None:
        recipe = trainer.recipe
        folds = folds or recipe.folds
        fold_of = assign_folds([example.recording for example in examples], folds, recipe.seed)
        splits = [
            (
                [example for example in examples if fold_of[example.recording.speaker] != fold],
                [example for example in examples if fold_of[example.recording.speaker] == fold],
            )
            for fold in range(folds)
        ]
        for training, _ in splits:
            learnable_kinds(training, recipe)  # refuses now, not hours in

        self.trainer = trainer
        self.examples = examples
        self.logits: dict[Window, Floats] = {}
        self._standardised: dict[Window, Floats] = {}
        networks, units = [], []
        for number, (training, test) in enumerate(splits, 1):
            networks.append(trainer.fit(f"{name} {number} of {folds}", training))
            logits = trainer.score(networks[-1].network, [window for each in test for window in each.windows])
            units.append(Units.of(networks[-1].network, training, trainer))
            self.logits |= logits
            self._standardised |= units[-1].standardise(logits)
        self.folds = [
            Fold(test, trained, calibrate(recipe, training, own_units.express(self._standardised)))
            for (training, test), trained, own_units in zip(splits, networks, units, strict=True)
        ]

    def logits_for(self, network: Network, training: Sequence[Example]) -> Logits:
        """The held-out logits, in the units of another network that was trained on `training`."""
        return Units.of(network, training, self.trainer).express(self._standardised)

    @property
    def judges(self) -> list[Judge]:
        return [
            Judge(fold.manifest, partial(self.trainer.score, fold.trained.network), fold.test, self.logits)
            for fold in self.folds
        ]

"""Networks trained alike still differ in where their logits lie and how far they spread.

A threshold found with one network would be wrong for another, so logits are carried across in the units of each
network's own training controls.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...models.network import Network
from ...models.telephone import Floats
from ..audio.settings import Kind
from .calibrate import Logits, assessable_windows
from .examples import Example
from .trainer import Trainer

# A call's offset is plain from its first few windows, and scoring the rest is most of the cost.
WINDOWS_A_CALL = 4
# A network that has learned its training controls by heart gives them all one value, which is no unit at all.
LEAST_DEVIATION = 0.05


class Units(NamedTuple):
    """For each head: the mean and deviation, over control calls, of a call's mean logit."""

    mean: Floats
    deviation: Floats

    @classmethod
    def of(cls, network: Network, training: Sequence[Example], trainer: Trainer) -> Self:
        kinds = trainer.recipe.network.kinds
        units = cls(np.zeros(len(kinds), np.float32), np.ones(len(kinds), np.float32))
        controls = [example for example in training if not example.recording.is_patient]
        for head, kind in enumerate(kinds):
            calls = [assessable_windows(example, Kind(kind), trainer.recipe)[:WINDOWS_A_CALL] for example in controls]
            logits = trainer.score(network, [window for windows in calls for window in windows])
            means = [np.mean([logits[window][head] for window in windows]) for windows in calls if windows]
            if len(means) > 1:
                units.mean[head], units.deviation[head] = np.mean(means), max(float(np.std(means)), LEAST_DEVIATION)
        return units

    def standardise(self, logits: Logits) -> Logits:
        return {window: (row - self.mean) / self.deviation for window, row in logits.items()}

    def express(self, standardised: Logits) -> Logits:
        return {window: self.mean + self.deviation * row for window, row in standardised.items()}

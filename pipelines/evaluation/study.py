"""What a report is made from, whether by cross-validation or from a fixed checkpoint."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...models.errors import InputError
from ...models.telephone import Pcm
from ..screening.manifest import Manifest
from ..training.recipe import Sampling
from .cases import Cases
from .intervals import Figure
from .trial import Judge


@dataclass(frozen=True, kw_only=True)
class Options:
    prevalence: float = 0.01
    background: Mapping[str, Pcm] = field(default_factory=dict)
    """Recordings with no voice in them, by name."""
    retrain: bool = True
    """Whether to train again with each corpus left out, and with shuffled labels."""

    def __post_init__(self) -> None:
        if not 0 < self.prevalence < 1:
            raise InputError(f"The prevalence must be between 0 and 1, as in 0.01 for 1%, not {self.prevalence:g}.")


@dataclass(frozen=True)
class Unseen:
    """A corpus, screened by a model that was neither trained nor calibrated on it."""

    corpus: str
    cases: Cases
    other_patients: Cases
    """From other corpora, held out, and on the same scale."""
    caveat: str = ""
    """Why its threshold means nothing, or why there are no cases."""


class Finding(NamedTuple):
    text: str
    is_worrying: bool = False


class Shuffle(NamedTuple):
    auc: Figure
    finding: Finding

    @classmethod
    def not_done(cls, why: str) -> "Shuffle":
        return cls(Figure(), Finding(why))


@dataclass(frozen=True, kw_only=True)
class Study:
    manifest: Manifest
    """Of the checkpoint that the report is about."""
    method: str
    warnings: Sequence[str] = ()
    judges: Sequence[Judge]
    cases: Cases
    in_sample: Cases = field(default_factory=Cases)
    """After cross-validation, the same calls as the finished checkpoint screens them."""
    sampling: Sampling
    unseen: Sequence[Unseen]
    unseen_method: str
    shuffle: Shuffle
    losses: Mapping[str, Sequence[Mapping[str, float]]]
    """The epochs of each network."""
    attributions: Mapping[str, Mapping[str, float]]
    """For each kind of utterance, each feature's weight in the score."""

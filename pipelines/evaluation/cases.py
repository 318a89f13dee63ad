"""Screened recordings, and the figures of any group of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..audio.settings import Kind
from ..corpora.recording import Recording
from ..screening.manifest import Manifest
from ..screening.results import Outcome, Result
from ..training.examples import Example
from ..training.recipe import Sampling
from . import ranking
from .intervals import Figure, Rate, rate
from .metrics import diagnostic_metrics

SYLLABLES_TASK = "ddk"
OLDER_FROM = 60


@dataclass(frozen=True, eq=False)
class Case:
    """One recording as one call."""

    example: Example
    result: Result
    manifest: Manifest
    """Of the model that screened it."""

    @property
    def recording(self) -> Recording:
        return self.example.recording

    @cached_property
    def task(self) -> str:
        """As the data say, or else as the pipeline heard it."""
        heard = [kind for kind in Kind if any(window.kind is kind for window in self.example.windows)]
        return self.recording.task or " and ".join(heard) or "unknown"

    @property
    def subset(self) -> str:
        return f"{self.recording.corpus} ({self.task})"

    @property
    def alerted(self) -> bool:
        return self.result.outcome is Outcome.REVIEW

    @property
    def is_assessed(self) -> bool:
        return self.result.outcome is not Outcome.NOT_ASSESSABLE

    @property
    def is_older(self) -> bool:
        return (self.recording.age or 0) >= OLDER_FROM

    def is_set_aside(self, sampling: Sampling) -> bool:
        """Whether the recipe neither trains nor calibrates on calls like this."""
        kinds = [kind for kind in Kind if kind in self.task]
        return bool(kinds) and not any(sampling.uses(self.recording, kind) for kind in kinds)


class Cases(tuple[Case, ...]):  # noqa: SLOT001
    """Figures are of the calls that had an outcome, unless their name says otherwise."""

    def where(self, keep: Callable[[Case], object]) -> "Cases":
        return Cases(filter(keep, self))

    def by(self, key: Callable[[Case], str]) -> dict[str, "Cases"]:
        groups = defaultdict(list)
        for case in self:
            groups[key(case)].append(case)
        return {name: Cases(groups[name]) for name in sorted(groups)}

    def joined(self, others: Iterable[Case]) -> "Cases":
        return Cases([*self, *others])

    def without(self, others: Iterable[Case]) -> "Cases":
        unwanted = set(others)
        return self.where(lambda case: case not in unwanted)

    @cached_property
    def subsets(self) -> dict[str, "Cases"]:
        return self.by(attrgetter("subset"))

    @cached_property
    def tasks(self) -> dict[str, "Cases"]:
        return self.by(attrgetter("task"))

    @cached_property
    def assessed(self) -> "Cases":
        return self.where(attrgetter("is_assessed"))

    @cached_property
    def patients(self) -> "Cases":
        return self.where(lambda case: case.recording.is_patient)

    @cached_property
    def controls(self) -> "Cases":
        return self.where(lambda case: not case.recording.is_patient)

    @property
    def has_both_classes(self) -> bool:
        return bool(self.assessed.patients and self.assessed.controls)

    @property
    def speakers(self) -> list[str]:
        return [case.recording.speaker for case in self]

    @property
    def labelled_scores(self) -> tuple[NDArray[np.bool_], NDArray[np.float64], NDArray[Any]]:
        """Whether each call is a patient's, its score and its speaker."""
        calls = self.assessed
        return (
            np.array([case.recording.is_patient for case in calls], bool),
            np.array([case.result.score for case in calls], float),
            np.array(calls.speakers),
        )

    def share_of_all(self, happened: Callable[[Case], bool]) -> Rate:
        return rate([happened(case) for case in self], self.speakers)

    @property
    def outcomes(self) -> Rate:
        return self.share_of_all(attrgetter("is_assessed"))

    @property
    def sensitivity(self) -> Rate:
        return self.assessed.patients.share_of_all(attrgetter("alerted"))

    @property
    def false_alerts(self) -> Rate:
        return self.assessed.controls.share_of_all(attrgetter("alerted"))

    @cached_property
    def auc(self) -> Figure:
        return ranking.auc(*self.labelled_scores)

    @cached_property
    def age_matched_auc(self) -> Figure:
        return ranking.age_matched_auc(*self.labelled_scores, self._ages)

    @cached_property
    def age_left_over(self) -> Figure:
        """What age itself still achieves on the matched pairs, where the patient is usually the elder."""
        is_patient, _, speakers = self.labelled_scores
        return ranking.age_matched_auc(is_patient, np.nan_to_num(self._ages), speakers, self._ages)

    @property
    def _ages(self) -> NDArray[np.float64]:
        return np.array([case.recording.age for case in self.assessed], float)

    @cached_property
    def metrics(self) -> dict[str, Figure]:
        is_patient, scores, speakers = self.labelled_scores
        return diagnostic_metrics(is_patient, scores, [case.alerted for case in self.assessed], speakers)

    @property
    def without_syllables(self) -> "Cases":
        return self.where(lambda case: case.task != SYLLABLES_TASK)

    def headline(self, sampling: Sampling) -> "Cases":
        """Without repeated syllables, and without what the recipe sets aside unless that is all there is."""
        meant = self.without_syllables
        return meant.where(lambda case: not case.is_set_aside(sampling)) or meant

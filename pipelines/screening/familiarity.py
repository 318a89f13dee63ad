"""Whether a window sounds like anything that a model was trained on."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ...models.telephone import Floats

# The training copies have been down worse lines than most real ones, so their tail is margin enough.
TRAINING_SHARE = 0.995
GROUPS = 5


class Familiarity(BaseModel, frozen=True, extra="forbid"):
    """A limit on the Mahalanobis distance of a window's profile from the training windows'."""

    centre: tuple[float, ...]
    whitening: tuple[tuple[float, ...], ...]
    limit: float

    @classmethod
    def fit(cls, speakers: Sequence[Floats]) -> Self:
        """Each array is one speaker's profiles. The limit is set on speakers who are new to the fit, as callers are."""
        distances = []
        for group in range(min(GROUPS, len(speakers))):
            centre, whitening = _shape([each for index, each in enumerate(speakers) if index % GROUPS != group])
            distances.append(np.linalg.norm((np.concatenate(speakers[group::GROUPS]) - centre) @ whitening, axis=1))
        centre, whitening = _shape(speakers)
        limit = float(np.quantile(np.concatenate(distances), TRAINING_SHARE))
        return cls(centre=centre.tolist(), whitening=whitening.tolist(), limit=limit)

    def admits(self, profile: Floats) -> bool:
        centre, whitening = self._arrays
        return bool(np.linalg.norm((profile - centre) @ whitening) <= self.limit)

    @cached_property
    def _arrays(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return np.array(self.centre), np.array(self.whitening)


def _shape(speakers: Sequence[Floats]) -> tuple[Floats, NDArray[np.floating]]:
    profiles = np.concatenate(speakers)
    covariance = np.cov(profiles, rowvar=False)
    # Shrunk, so that a small training set is not sure of correlations that are chance.
    shrinkage = min(1, profiles.shape[1] * 2 / len(profiles))
    covariance += np.diag(np.diag(covariance) * shrinkage + 1e-4)
    return profiles.mean(axis=0), np.linalg.cholesky(np.linalg.inv(covariance))

"""Whether a window sounds like anything that a model was trained on."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ...models.telephone import Floats

# The training copies have been down worse lines than most real ones, so their tail is margin enough.
TRAINING_SHARE = 0.995


class Familiarity(BaseModel, frozen=True, extra="forbid"):
    """A limit on the Mahalanobis distance of a window's profile from the training windows'."""

    centre: tuple[float, ...]
    whitening: tuple[tuple[float, ...], ...]
    limit: float

    @classmethod
    def fit(cls, profiles: Floats) -> Self:
        covariance = np.cov(profiles, rowvar=False)
        # Shrunk, so that a small training set is not sure of correlations that are chance.
        shrinkage = min(1, profiles.shape[1] * 2 / len(profiles))
        covariance += np.diag(np.diag(covariance) * shrinkage + 1e-4)
        whitening = np.linalg.cholesky(np.linalg.inv(covariance))
        centre = profiles.mean(axis=0)
        distances = np.linalg.norm((profiles - centre) @ whitening, axis=1)
        limit = float(np.quantile(distances, TRAINING_SHARE))
        return cls(centre=centre.tolist(), whitening=whitening.tolist(), limit=limit)

    def admits(self, profile: Floats) -> bool:
        centre, whitening = self._arrays
        return bool(np.linalg.norm((profile - centre) @ whitening) <= self.limit)

    @cached_property
    def _arrays(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return np.array(self.centre), np.array(self.whitening)

"""The classifiers that the FB-DNN paper compares with, as plain tensors, so that they save and serve as networks do.

The trainer fits them with scikit-learn. Tables are kept flat, because a checkpoint rounds matrices.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn


class Tables(nn.Module):
    """Buffers whose sizes are known only once they are fitted or loaded."""

    def __init__(self, *names: str) -> None:
        super().__init__()
        for name in names:
            self.register_buffer(name, torch.zeros(0))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:  # noqa: ANN401
        for name, old in self.named_buffers():
            setattr(self, name, torch.empty_like(state_dict.get(prefix + name, old), device=old.device))
        super()._load_from_state_dict(state_dict, prefix, *rest)

    @property
    def is_fitted(self) -> bool:
        return all(len(table) for table in self.buffers())


class SupportVectors(Tables):
    points: Tensor
    weights: Tensor
    gamma: Tensor
    bias: Tensor

    def __init__(self) -> None:
        super().__init__("points", "weights", "gamma", "bias")

    def forward(self, features: Tensor) -> Tensor:
        return torch.exp(-self.gamma * _distances(features, self.points).square()) @ self.weights + self.bias


class Neighbours(Tables):
    """The log ratio of the patients' weight to the controls' among the nearest root-n of n training windows."""

    points: Tensor
    weights: Tensor
    """Negative for controls, and one in size on average."""

    def __init__(self) -> None:
        super().__init__("points", "weights")

    def forward(self, features: Tensor) -> Tensor:
        nearest = _distances(features, self.points).topk(math.isqrt(len(self.weights)), largest=False).indices
        votes = self.weights[nearest]
        return votes.relu().sum(dim=1).log1p() - (-votes).relu().sum(dim=1).log1p()


class Trees(Tables):
    """The sum of the leaves reached. All trees' nodes are numbered together, and a leaf's children are itself."""

    roots: Tensor
    feature: Tensor
    threshold: Tensor
    left: Tensor
    right: Tensor
    value: Tensor

    def __init__(self) -> None:
        super().__init__("roots", "feature", "threshold", "left", "right", "value")

    def forward(self, features: Tensor) -> Tensor:
        nodes = self.roots.expand(len(features), -1)
        while (self.left[nodes] != nodes).any():
            goes_left = features.gather(1, self.feature[nodes]) <= self.threshold[nodes]
            nodes = torch.where(goes_left, self.left[nodes], self.right[nodes])
        return self.value[nodes].sum(dim=1)


CLASSIFIERS: dict[str, type[SupportVectors | Neighbours | Trees]] = {
    "svm": SupportVectors,
    "knn": Neighbours,
    "tree": Trees,
    "forest": Trees,
    "boosting": Trees,
}


class ClassicalHeads(nn.Module):
    """One classifier for each kind of utterance. A kind that it was not fitted to gets zero."""

    def __init__(self, method: str, outputs: int) -> None:
        super().__init__()
        self.method = method
        self.by_kind = nn.ModuleList(CLASSIFIERS[method]() for _ in range(outputs))

    def forward(self, features: Tensor) -> Tensor:
        nothing = features.new_zeros(len(features))
        return torch.stack([each(features) if each.is_fitted else nothing for each in self.by_kind], dim=1)


def _distances(features: Tensor, flat_points: Tensor) -> Tensor:
    return torch.cdist(features, flat_points.view(-1, features.shape[1]))

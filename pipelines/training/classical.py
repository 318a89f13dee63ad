"""Fits the classical classifiers with scikit-learn, and copies what they learned into a network's heads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from ...models.architectures.classical import ClassicalHeads
from ...models.telephone import Flags, Floats
from .batches import balancing_weights
from .feeds import Feed
from .loop import Fit

Tables = dict[str, ArrayLike]

FEWEST_IN_LEAF = 5


@torch.no_grad()
def fit_classical(heads: ClassicalHeads, fit: Fit, feed: Feed) -> None:
    """Windows are weighted as the networks' batches draw them."""
    for kind, head in zip(fit.recipe.network.kinds, heads.by_kind, strict=True):
        if items := [item for item in fit.training if item.window.kind == kind]:
            features = feed.network.trunk(feed.whole([item.window for item in items])).cpu().numpy()
            labels = np.array([item.is_patient for item in items])
            weights = balancing_weights(items, fit.recipe.sampling.matched_share) * len(items)
            if labels.any() and not labels.all():
                head.load_state_dict(learn(heads.method, features, labels, weights, fit.recipe.seed))


def learn(
    method: str, features: Floats, labels: Flags, weights: NDArray[np.float64], seed: int
) -> dict[str, torch.Tensor]:
    from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    tables: Tables
    leaves = {"min_samples_leaf": FEWEST_IN_LEAF, "random_state": seed}
    if method == "knn":
        tables = {"points": features, "weights": np.where(labels, weights, -weights)}
    elif method == "svm":
        svm = SVC(gamma=1 / (features.shape[1] * float(features.var()))).fit(features, labels, weights)
        tables = {"points": svm.support_vectors_, "weights": svm.dual_coef_, "gamma": svm.gamma, "bias": svm.intercept_}
    elif method == "boosting":
        boosting = GradientBoostingClassifier(init="zero", **leaves).fit(features, labels, weights)
        trees = [each.tree_ for each in boosting.estimators_[:, 0]]
        tables = _tree_tables(trees, [boosting.learning_rate * tree.value[:, 0, 0] for tree in trees])
    else:
        model = (RandomForestClassifier if method == "forest" else DecisionTreeClassifier)(**leaves)
        trees = [each.tree_ for each in getattr(model.fit(features, labels, weights), "estimators_", [model])]
        # The tangent to the logit at even odds, so that the trees' probabilities still add up.
        tables = _tree_tables(trees, [4 * (tree.value[:, 0, 1] - 0.5) / len(trees) for tree in trees])
    tensors = {name: torch.tensor(np.ravel(table)) for name, table in tables.items()}
    return {name: tensor.float() if tensor.is_floating_point() else tensor for name, tensor in tensors.items()}


def _tree_tables(trees: Sequence[Any], values: Sequence[ArrayLike]) -> Tables:
    counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *counts[:-1]])
    feature, threshold, left, right = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("feature", "threshold", "children_left", "children_right")
    )
    is_leaf, itself, offset = left < 0, np.arange(sum(counts)), np.repeat(roots, counts)
    return {
        "roots": roots,
        "feature": feature.clip(0),
        "threshold": threshold,
        "left": np.where(is_leaf, itself, left + offset),
        "right": np.where(is_leaf, itself, right + offset),
        "value": np.concatenate(values),
    }

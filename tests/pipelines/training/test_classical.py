import numpy as np
import pytest
import torch
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from voxscreen.models.architectures.classical import ClassicalHeads
from voxscreen.pipelines.training.classical import learn

KNOWN, NEW = np.random.default_rng(0).normal(size=(2, 100, 4)).astype(np.float32)
LABELS = KNOWN[:, 0] * KNOWN[:, 1] > 0
LEAVES = {"min_samples_leaf": 5, "random_state": 0}


def tangent(model):
    return 4 * (model.predict_proba(NEW)[:, 1] - 0.5)


def vote_ratio(model):
    controls, patients = np.log1p(10 * model.predict_proba(NEW)).T
    return patients - controls


def margin(model):
    return model.decision_function(NEW)


@pytest.mark.parametrize(
    ("method", "reference", "logits"),
    [
        ("svm", SVC(), margin),
        ("knn", KNeighborsClassifier(10), vote_ratio),
        ("tree", DecisionTreeClassifier(**LEAVES), tangent),
        ("forest", RandomForestClassifier(**LEAVES), tangent),
        ("boosting", GradientBoostingClassifier(init="zero", **LEAVES), margin),
    ],
)
def test_tensors_decide_as_scikit_learn_does(method, reference, logits):
    heads, weights = ClassicalHeads(method, outputs=2), np.ones(len(LABELS))
    heads.by_kind[0].load_state_dict(learn(method, KNOWN, LABELS, weights, seed=0))
    reference.fit(KNOWN, LABELS, *([] if method == "knn" else [weights]))
    fitted, unfitted = heads(torch.from_numpy(NEW)).numpy().T
    np.testing.assert_allclose(fitted, logits(reference), atol=1e-4)
    assert not unfitted.any()

"""The metrics of the U-lossian paper's Table 3, by their usual definitions. docs/evaluation.md lists the errata."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import norm

from .intervals import DRAWS, SEED, TAILS, Figure, Numbers, effective_counts, from_draws, rate
from .ranking import auc, auprc

NAMES = {
    "auc": "Area under the ROC curve (AUC)",
    "auprc": "Area under the precision-recall curve",
    "sensitivity": "Sensitivity",
    "fnr": "False negative rate",
    "specificity": "Specificity",
    "fpr": "False positive rate",
    "plr": "Positive likelihood ratio",
    "nlr": "Negative likelihood ratio",
    "ppv": "Positive predictive value (precision)",
    "fdr": "False discovery rate",
    "npv": "Negative predictive value",
    "for": "False omission rate",
    "accuracy": "Accuracy",
    "mcr": "Misclassification rate",
    "balanced_accuracy": "Balanced accuracy",
    "youden": "Youden's index",
    "f1": "F1",
    "g_measure": "G-measure (Fowlkes-Mallows)",
    "mcc": "Matthews correlation",
    "csi": "Critical success index",
    "kappa": "Cohen's kappa",
    "yule_y": "Yule's Y",
    "yule_q": "Yule's Q",
    "dor": "Diagnostic odds ratio",
    "critical_dor": "Critical diagnostic odds ratio",
    "discriminant_power": "Discriminant power",
}
Z = float(norm.ppf(TAILS[1]))
HALF_A_CASE = 0.5


class Cells(NamedTuple):
    """A confusion table, of counts or of arrays of them."""

    tp: Numbers
    fn: Numbers
    fp: Numbers
    tn: Numbers


def diagnostic_metrics(
    is_patient: ArrayLike, scores: ArrayLike, flagged: ArrayLike, speakers: ArrayLike
) -> dict[str, Figure]:
    """Every metric in `NAMES`. Values count calls; intervals allow for speakers who made several."""
    patient, flag, speaker = np.asarray(is_patient, bool), np.asarray(flagged, bool), np.asarray(speakers)
    figures: dict[str, Figure] = {
        "auc": auc(patient, scores, speaker),
        "auprc": auprc(patient, scores, speaker),
        "sensitivity": rate(flag[patient], speaker[patient]),
        "fnr": rate(~flag[patient], speaker[patient]),
        "specificity": rate(~flag[~patient], speaker[~patient]),
        "fpr": rate(flag[~patient], speaker[~patient]),
        "accuracy": rate(flag == patient, speaker),
        "mcr": rate(flag != patient, speaker),
    }
    if patient.any() and not patient.all():
        cells = Cells(*np.array([(side & said).sum() for side in (patient, ~patient) for said in (flag, ~flag)], float))
        worth = Cells(*np.ravel([effective_counts(flag[side], speaker[side]) for side in (patient, ~patient)]))
        with np.errstate(divide="ignore", invalid="ignore"):
            figures |= _from_ratios(worth, float(patient.mean())) | _summaries(cells, worth)
    return {name: figures.get(name, Figure()) for name in NAMES}


def plain_metrics(metrics: Mapping[str, Figure]) -> dict[str, dict[str, float | None]]:
    return {name: figure.model_dump(include={"value", "low", "high"}) for name, figure in metrics.items()}


def _from_ratios(worth: Cells, prevalence: float) -> dict[str, Figure]:
    """Mercaldo's logit interval for a predictive value is the log interval of a likelihood ratio, rescaled."""
    odds = prevalence / (1 - prevalence)
    plr = _log_interval(_likelihood_ratio, worth)
    nlr = _log_interval(_likelihood_ratio, Cells(worth.fn, worth.tp, worth.tn, worth.fp))
    dor = _log_interval(_odds_ratio, worth)
    triples = {
        "plr": plr,
        "nlr": nlr,
        "ppv": 1 - 1 / (1 + odds * plr),
        "fdr": 1 / (1 + odds * plr),
        "npv": 1 / (1 + odds * nlr),
        "for": 1 - 1 / (1 + odds * nlr),
        "dor": dor,
        "yule_y": 1 - 2 / (np.sqrt(dor) + 1),
        "yule_q": 1 - 2 / (dor + 1),
        "discriminant_power": math.sqrt(3) / math.pi * np.log(dor),
    }
    figures = {name: Figure.of(value, *sorted(ends)) for name, (value, *ends) in triples.items()}
    return figures | {"critical_dor": Figure.of(_critical_odds_ratio(*np.log(dor[1:])))}


def _likelihood_ratio(cells: Cells) -> tuple[Numbers, Numbers]:
    tp, fn, fp, tn = cells
    return tp / (tp + fn) / (fp / (fp + tn)), 1 / tp - 1 / (tp + fn) + 1 / fp - 1 / (fp + tn)


def _odds_ratio(cells: Cells) -> tuple[Numbers, Numbers]:
    tp, fn, fp, tn = cells
    return tp * tn / (fp * fn), 1 / tp + 1 / fn + 1 / fp + 1 / tn


def _log_interval(ratio: Callable[[Cells], tuple[Numbers, Numbers]], cells: Cells) -> Numbers:
    """Value, low and high. `ratio` also gives the variance of its logarithm, which an empty cell would spoil."""
    value = ratio(cells)[0]
    centre, variance = ratio(cells if all(cells) else Cells(*(cell + HALF_A_CASE for cell in cells)))
    reach = np.exp(Z * np.sqrt(variance))
    return np.array([value, np.minimum(centre / reach, value), np.maximum(centre * reach, value)])


def _critical_odds_ratio(log_low: float, log_high: float) -> float:
    """Matthews's test of credibility. It exists only where the odds ratio's interval is finite and excludes one."""
    if log_low * log_high <= 0:
        return math.nan
    return float(np.exp(np.sign(log_low) * (log_high - log_low) ** 2 / (4 * np.sqrt(log_low * log_high))))


def _summaries(cells: Cells, worth: Cells) -> dict[str, Figure]:
    """These have no exact interval, so sensitivity and specificity are drawn from their Jeffreys posteriors."""
    random, patients, controls = np.random.default_rng(SEED), cells.tp + cells.fn, cells.fp + cells.tn
    tp = patients * random.beta(worth.tp + HALF_A_CASE, worth.fn + HALF_A_CASE, 10 * DRAWS)
    fp = controls * random.beta(worth.fp + HALF_A_CASE, worth.tn + HALF_A_CASE, 10 * DRAWS)
    draws = _summarise(Cells(tp, patients - tp, fp, controls - fp))
    return {name: from_draws(float(value), draws[name]) for name, value in _summarise(cells).items()}


def _summarise(cells: Cells) -> dict[str, Numbers]:
    tp, fn, fp, tn = cells
    youden = tp / (tp + fn) + tn / (fp + tn) - 1
    return {
        "balanced_accuracy": (youden + 1) / 2,
        "youden": youden,
        "f1": 2 * tp / (2 * tp + fp + fn),
        "g_measure": tp / np.sqrt((tp + fp) * (tp + fn)),
        "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        "csi": tp / (tp + fp + fn),
        "kappa": 2 * (tp * tn - fn * fp) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
    }

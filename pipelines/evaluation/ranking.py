"""How well scores put patients above controls, whatever the threshold."""

import numpy as np
from numpy.typing import ArrayLike

from .bootstrap import Statistic, bootstrap
from .intervals import TAILS, Figure, Numbers

MATCHED_YEARS = 5


def auc(is_patient: ArrayLike, scores: ArrayLike, speakers: ArrayLike) -> Figure:
    """The chance that a patient's call outscores a control's. A tie counts as half."""
    return _ranked(lambda times: _aucs(times, is_patient, scores), is_patient, speakers)


def auc_lead(is_patient: ArrayLike, scores: ArrayLike, rival_scores: ArrayLike, speakers: ArrayLike) -> Figure:
    """How far one AUC is above another on the same calls."""
    return bootstrap(
        lambda times: _aucs(times, is_patient, scores) - _aucs(times, is_patient, rival_scores), speakers, is_patient
    )


def auprc(is_patient: ArrayLike, scores: ArrayLike, speakers: ArrayLike) -> Figure:
    """Average precision. Chance is the share of calls that are patients'."""

    def statistic(times: Numbers) -> Numbers:
        patients, controls = _by_descending_score(times, is_patient, scores)
        precision = patients.cumsum(axis=1) / (patients + controls).cumsum(axis=1).clip(1)
        return np.asarray((patients * precision).sum(axis=1) / patients.sum(axis=1))

    return _ranked(statistic, is_patient, speakers)


def age_matched_auc(is_patient: ArrayLike, scores: ArrayLike, speakers: ArrayLike, ages: ArrayLike) -> Figure:
    """The AUC over pairs of a patient and a control of like age. An unknown age is None or NaN."""
    patient, age = np.asarray(is_patient, bool), np.asarray(ages, float)
    return paired_auc(patient, scores, speakers, np.abs(age[patient, None] - age[~patient]) <= MATCHED_YEARS)


def paired_auc(is_patient: ArrayLike, scores: ArrayLike, speakers: ArrayLike, pairs: ArrayLike) -> Figure:
    """The AUC over chosen pairs, marked in a table of (patients' calls, controls' calls)."""
    patient, score, chosen = np.asarray(is_patient, bool), np.asarray(scores, float), np.asarray(pairs, float)
    paired = np.zeros(len(patient), bool)
    paired[patient], paired[~patient] = chosen.any(axis=1), chosen.any(axis=0)
    chosen = chosen[paired[patient]][:, paired[~patient]]
    patient, score = patient[paired], score[paired]
    wins = chosen * (np.sign(score[patient, None] - score[~patient]) + 1) / 2

    def statistic(times: Numbers) -> Numbers:
        won, met = (((times[:, patient] @ table) * times[:, ~patient]).sum(axis=1) for table in (wins, chosen))
        return np.asarray(won / met)

    return _ranked(statistic, patient, np.asarray(speakers)[paired])


def _aucs(times: Numbers, is_patient: ArrayLike, scores: ArrayLike) -> Numbers:
    patients, controls = _by_descending_score(times, is_patient, scores)
    wins = (controls * (patients.cumsum(axis=1) - patients / 2)).sum(axis=1)
    return np.asarray(wins / (patients.sum(axis=1) * controls.sum(axis=1)))


def _by_descending_score(times: Numbers, is_patient: ArrayLike, scores: ArrayLike) -> tuple[Numbers, Numbers]:
    """For each draw, how many patients' and how many controls' calls have each distinct score."""
    order = np.argsort(scores)[::-1]
    descending, patient = np.asarray(scores)[order], np.asarray(is_patient, bool)[order]
    starts = np.flatnonzero(np.r_[True, descending[1:] != descending[:-1]])
    ordered = times[:, order]
    return np.add.reduceat(ordered * patient, starts, axis=1), np.add.reduceat(ordered * ~patient, starts, axis=1)


def _ranked(statistic: Statistic, is_patient: ArrayLike, speakers: ArrayLike) -> Figure:
    patient = np.asarray(is_patient, bool)
    fewest = min(len(np.unique(np.asarray(speakers)[side])) for side in (patient, ~patient))
    if not fewest:
        return Figure()
    figure = bootstrap(statistic, speakers, patient)
    if figure.low is None:
        return figure
    # Draws of a nearly perfect ranking hardly differ. No ranking is surer than that many independent pairs in order.
    sure = TAILS[0] ** (1 / fewest)
    value, low, high = figure.numbers
    return Figure.of(value, min(low, sure), max(high, 1 - sure))

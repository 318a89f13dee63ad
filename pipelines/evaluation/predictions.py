"""Judges scores that were made elsewhere, such as a paper's."""

import math
from pathlib import Path

import numpy as np

from ...models.errors import InputError
from ..corpora.labels import Label, read_label
from ..corpora.speakers import speaker_key
from ..corpora.tables import read_table
from .intervals import Figure
from .metrics import diagnostic_metrics


def evaluate_predictions(path: Path, threshold: float) -> dict[str, Figure]:
    """A row is a case, flagged if its score is at the threshold or above."""
    if not math.isfinite(threshold):
        raise InputError(f"The threshold must be a number, not {threshold}.")
    rows = read_table(path, ["speaker", "label", "score"])
    is_patient = [read_label(row) is Label.PD for row in rows]
    if len(set(is_patient)) == 1:
        only = "patients" if is_patient[0] else "controls"
        raise InputError(f"{path} holds only {only}. Both patients and controls are needed.")
    speakers = [speaker_key(row.text("speaker")) for row in rows]
    firsts: dict[str, int] = {}
    for index, row in enumerate(rows):
        first = firsts.setdefault(speakers[index], index)
        if is_patient[first] != is_patient[index]:
            raise row.error("speaker", f"has the other label on line {rows[first].line}. Give two people different ids")
    scores = np.array([row.number("score") for row in rows])
    return diagnostic_metrics(is_patient, scores, scores >= threshold, speakers)

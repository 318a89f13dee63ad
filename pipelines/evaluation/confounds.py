"""What can be told about a recording's class without listening to the voice."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...models.errors import InputError
from ...models.pitch import FRAME, power_spectra
from ..audio.files import read_sample_rate
from ..corpora.recording import Recording
from ..training.examples import Example
from ..training.phone_line import room_tone
from ..training.splits import assign_folds
from .cases import Cases
from .intervals import SEED, Figure, Numbers
from .ranking import auc, auc_lead
from .table import Row

Features = Callable[[Example], Sequence[float] | None]
"""None where the recording does not have them."""

FOLDS = 5
SILENCE_BANDS = 64
CHANCE = 0.5
ABSENT, BEATEN, UNBEATEN = "not shown to predict", "predicts; the model does better", "predicts; the model is no better"
UNTESTED = "too few speakers have it to test"


def _age_and_sex(example: Example) -> list[float] | None:
    age, sex = example.recording.age, example.recording.sex
    return None if age is None else [age, {"F": 1, "M": -1}.get(sex or "", 0)]


def _silence(example: Example) -> list[float] | None:
    """The spectrum of the pauses."""
    tone = room_tone(example.samples)
    if tone is None:
        return None
    spectrum = power_spectra(tone[: len(tone) // FRAME * FRAME].reshape(-1, FRAME)).mean(axis=0)
    return [math.log(float(band.mean()) + 1e-20) for band in np.array_split(spectrum, SILENCE_BANDS)]


def _duration_and_rate(example: Example) -> list[float] | None:
    recording = example.recording
    # A file that has gone since it was read must not cost a long run its report.
    with suppress(InputError):
        rate = recording.source_rate or read_sample_rate(recording.path, recording.channel)
        return [math.log1p(len(example.samples)), math.log(rate)]
    return None


CONFOUNDS: dict[str, Features] = {
    "age and sex": _age_and_sex,
    "silence": _silence,
    "duration and sample rate": _duration_and_rate,
}


def against_confound(cases: Cases, features: Features) -> Row:
    """The confound's AUC and the model's, on the calls that have both."""
    found = {case: values for case in cases.assessed if (values := features(case.example)) is not None}
    usable = Cases(found)
    if min(len(set(side.speakers)) for side in (usable.patients, usable.controls)) < FOLDS:
        return {"confound_auc": Figure(), "model_auc": Figure(), "model_lead": Figure(), "verdict": UNTESTED}
    is_patient, scores, speakers = usable.labelled_scores
    guesses = guess_classes([case.recording for case in usable], np.array(list(found.values())))
    alone, lead = auc(is_patient, guesses, speakers), auc_lead(is_patient, scores, guesses, speakers)
    verdict = ABSENT if not is_above(alone, CHANCE) else BEATEN if is_above(lead, 0) else UNBEATEN
    return {"confound_auc": alone, "model_auc": usable.auc, "model_lead": lead, "verdict": verdict}


def guess_classes(recordings: Sequence[Recording], features: Numbers) -> Numbers:
    """By logistic regression, each speaker held out."""
    fold_of = assign_folds(recordings, FOLDS, SEED)
    folds = PredefinedSplit([fold_of[recording.speaker] for recording in recordings])
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    labels = np.array([recording.is_patient for recording in recordings])
    return np.asarray(cross_val_predict(model, features, labels, cv=folds, method="decision_function"))


def is_above(figure: Figure, level: float) -> bool:
    """With the whole of its interval."""
    return figure.low is not None and figure.low > level

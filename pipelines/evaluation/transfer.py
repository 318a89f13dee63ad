"""How the model does on corpora that it never met."""

from collections.abc import Iterator

from .bootstrap import median
from .cases import OLDER_FROM, Cases
from .confounds import CHANCE
from .study import Study, Unseen
from .table import Row, Table


def transfer(study: Study, headline: Cases) -> dict[str, Table]:
    return {
        "in_sample": Table(
            "The checkpoint beside its folds",
            "The checkpoint's threshold comes from the folds' networks, and holds only if it scores as they do. Here "
            "it screens its own training controls, which flatters it: few false alerts prove nothing, but many mean "
            "that the held-out figures do not describe it.",
            [
                _beside_folds(task, headline.controls.tasks[task], cases)
                for task, cases in study.in_sample.headline(study.sampling).assessed.controls.tasks.items()
            ],
        ),
        "left_out": Table(
            "Each corpus left out", study.unseen_method, [row for each in study.unseen for row in _rows(each)]
        ),
        "other_controls": Table(
            "Patients against harder controls",
            f"Against their own corpus's controls aged {OLDER_FROM} and over, and against each corpus of controls "
            "that was left out. In cross-validation the patients keep their out-of-fold scores, so the two sides of "
            "that comparison come from different networks, put on one baseline.",
            [row for name, cases in headline.subsets.items() for row in _harder_controls(name, cases, study)],
        ),
    }


def _beside_folds(task: str, held_out: Cases, in_sample: Cases) -> Row:
    return {
        "task": task,
        "false_alerts_of_folds": held_out.false_alerts,
        "false_alerts_of_checkpoint": in_sample.false_alerts,
        "median_score_of_folds": median(*held_out.labelled_scores[1:]),
        "median_score_of_checkpoint": median(*in_sample.labelled_scores[1:]),
    }


def _rows(unseen: Unseen) -> Iterator[Row]:
    subsets = unseen.cases.without_syllables.subsets
    for name, cases in (subsets or {unseen.corpus: Cases()}).items():
        calibrated = Cases() if unseen.caveat else cases
        yield {
            "group": name,
            "outcomes": cases.outcomes,
            "auc": cases.auc,
            "sensitivity": calibrated.sensitivity,
            "false_alerts": calibrated.false_alerts,
            "note": " ".join(filter(None, [_remark(cases), unseen.caveat])),
        }


def _remark(cases: Cases) -> str:
    if cases and not any(kind in cases[0].task for kind in cases[0].manifest.familiarity):
        return "The other corpora cannot teach this task."
    if cases.auc.value is None or cases.auc.value >= CHANCE:
        return ""
    is_sure = cases.auc.high is not None and cases.auc.high < CHANCE
    return "Inverted: controls score above patients." if is_sure else "Inverted, though within chance."


def _harder_controls(name: str, cases: Cases, study: Study) -> Iterator[Row]:
    if not cases.assessed.patients:
        return
    task = cases[0].task
    rivals = {
        f"its own, aged {OLDER_FROM} and over": cases.where(lambda case: case.recording.is_patient or case.is_older)
    }
    for unseen in study.unseen:
        controls = unseen.cases.tasks.get(task, Cases())
        if controls.assessed and not controls.patients and not unseen.caveat:
            patients = unseen.other_patients.subsets.get(name, Cases())
            rivals[f"{unseen.corpus}, never trained on"] = controls.joined(patients)
    for rival, both in rivals.items():
        yield {
            "patients": name,
            "controls": rival,
            "control_speakers": len(set(both.assessed.controls.speakers)),
            "auc": both.auc,
        }

"""The confound audit, and what it means in plain words."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .cases import Cases
from .confounds import BEATEN, CHANCE, CONFOUNDS, UNBEATEN, against_confound, is_above
from .ranking import MATCHED_YEARS
from .study import Study
from .table import Row, Table, cell_text

POOLED = "all pooled calls"


class Finding(NamedTuple):
    text: str
    is_worrying: bool


def audit(study: Study, headline: Cases) -> tuple[dict[str, Table], list[Finding]]:
    groups = dict(study.cases.without_syllables.subsets)
    if len(headline.subsets) > 1:
        groups[POOLED] = headline
    groups = {name: cases for name, cases in groups.items() if cases.has_both_classes}
    rows: list[Row] = [
        {"group": name, "confound": confound} | against_confound(cases, features)
        for name, cases in groups.items()
        for confound, features in CONFOUNDS.items()
    ]
    tables = {
        "confounds": Table(
            "What the confounds achieve alone",
            "Logistic regression on each confound, by speaker and out of fold, beside the model on the same calls. "
            "Silence is the spectrum of a recording's pauses. An AUC of 0.5 is chance.",
            rows,
        ),
        "age_matched": Table(
            "With age matched",
            f"The AUC over pairs of a patient and a control who are within {MATCHED_YEARS} years of each other.",
            [
                {"group": name, "auc": each.auc, "age_matched_auc": each.age_matched_auc}
                for name, each in groups.items()
            ],
        ),
        "shuffled": Table("Shuffled labels", study.shuffle.finding, [{"labels": "shuffled", "auc": study.shuffle.auc}]),
    }
    findings = [
        *_about_groups(groups),
        *_about_confounds(rows),
        Finding(study.shuffle.finding, study.shuffle.is_worrying),
    ]
    return tables, findings


def _about_confounds(rows: list[Row]) -> Iterator[Finding]:
    for row in rows:
        said = (
            f"In {row['group']}, patients can be told from controls by {row['confound']} alone: "
            f"AUC {cell_text(row['confound_auc'])}."
        )
        model = cell_text(row["model_auc"])
        if row["verdict"] == UNBEATEN:
            text = (
                f"{said} The model, at {model}, does no better within the margin of error, so it may be hearing that "
                "and not Parkinson's."
            )
            yield Finding(text, is_worrying=True)
        elif row["verdict"] == BEATEN:
            yield Finding(
                f"{said} The model does better, at {model}, but may owe part of that to it.", is_worrying=False
            )


def _about_groups(groups: Mapping[str, Cases]) -> Iterator[Finding]:
    if not groups:
        yield Finding("No confound could be tested: that needs both patients and controls.", is_worrying=False)
    for name, cases in groups.items():
        matched = cases.age_matched_auc
        if cases.auc.high is not None and cases.auc.high < CHANCE:
            text = f"In {name}, the model is inverted: controls score above patients, AUC {cases.auc.text()}."
        elif not is_above(cases.auc, CHANCE):
            text = f"In {name}, the model is not shown to beat chance: AUC {cases.auc.text()}."
        elif matched.value is None:
            text = f"In {name}, no patient and control are known to be of like age, so age cannot be ruled out."
        elif not is_above(matched, CHANCE):
            text = f"In {name}, the model is not shown to beat chance once age is matched: AUC {matched.text()}."
        else:
            yield Finding(
                f"In {name}, the model beats chance with age matched: AUC {matched.text()}.", is_worrying=False
            )
            continue
        yield Finding(text, is_worrying=True)

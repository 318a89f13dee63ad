"""The same calls, divided by who made them and by how their windows are combined."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ..training.calibrate import RULES
from ..training.recipe import Sampling
from .cases import OLDER_FROM, SYLLABLES_TASK, Case, Cases
from .metrics import NAMES
from .table import Row, Table
from .trial import Judge, screen_examples

AGE_BANDS = {45: "0 to 44", 60: "45 to 59", 75: "60 to 74"}
NOT_RECORDED = "not recorded"
# A rarer diagnosis gives no usable rate, and could point to a person.
FEWEST_WITH_DIAGNOSIS = 5
DIAGNOSES = (
    "Controls, by the first diagnosis that the data give. Those with fewer than "
    f"{FEWEST_WITH_DIAGNOSIS} assessed speakers are put together."
)


def _performance(cases: Cases) -> Row:
    return {
        "patients": len(set(cases.assessed.patients.speakers)),
        "controls": len(set(cases.assessed.controls.speakers)),
        "outcomes": cases.outcomes,
        "auc": cases.auc,
        "sensitivity": cases.sensitivity,
        "false_alerts": cases.false_alerts,
    }


def breakdowns(everything: Cases, headline: Cases) -> dict[str, Table]:
    return {
        "metrics": Table(
            "Every metric",
            "Of the pooled calls. Predictive values hold only at this data's share of patients, far above a clinic's.",
            [{"metric": NAMES[name], "value": figure} for name, figure in headline.metrics.items()],
        ),
        "by_corpus": _table(
            "By corpus",
            "Trust these before the pooled figures: pooling compares one corpus's patients with another's controls.",
            headline.subsets,
        ),
        "apart": _table(
            "Outside the pooled figures",
            "Subsets that the recipe neither trains nor calibrates on, though a caller like them would be scored, "
            f"and repeated syllables ({SYLLABLES_TASK}), which should get no outcome.",
            everything.without(headline).subsets,
        ),
        "by_task": _table("By task", "", headline.tasks),
        "by_sex": _table("By sex", "", headline.by(_sex)),
        "by_age": _table("By age", "", headline.by(_age_band)),
        "by_diagnosis": _false_alerts("False alerts by diagnosis", DIAGNOSES, _by_diagnosis(headline.controls)),
        "older_controls": _older_controls(headline.controls.where(lambda case: case.is_older)),
    }


def by_rule(judges: Sequence[Judge], sampling: Sampling) -> Table:
    rules = [rule for rule in RULES if all(rule in judge.manifest.calibration.thresholds for judge in judges)]
    pooled = {rule: screen_examples(judges, rule).headline(sampling) for rule in rules}
    return Table(
        "Running score, mean, max and vote",
        "Four ways to combine a call's windows, each at its own calibrated threshold. The daemon's default is running.",
        [
            {
                "rule": rule,
                "auc": cases.auc,
                "auprc": cases.metrics["auprc"],
                "sensitivity": cases.sensitivity,
                "false_alerts": cases.false_alerts,
            }
            for rule, cases in pooled.items()
        ],
    )


def _table(title: str, about: str, groups: Mapping[str, Cases]) -> Table:
    return Table(title, about, [{"group": name} | _performance(cases) for name, cases in groups.items()])


def _false_alerts(title: str, about: str, groups: Mapping[str, Cases]) -> Table:
    rows: list[Row] = [
        {
            "group": name,
            "controls": len(set(cases.assessed.speakers)),
            "outcomes": cases.outcomes,
            "false_alerts": cases.false_alerts,
        }
        for name, cases in groups.items()
        if cases
    ]
    return Table(title, about, rows)


def _older_controls(older: Cases) -> Table:
    divisions = {"task": older.tasks, "sex": older.by(_sex), "diagnosis": _by_diagnosis(older)}
    groups = {f"{by}: {name}": cases for by, division in divisions.items() for name, cases in division.items()}
    return _false_alerts(
        f"False alerts for controls aged {OLDER_FROM} and over",
        "Patients tend to be older than controls. A model that only detects age would fail here.",
        {"all": older} | groups,
    )


def _sex(case: Case) -> str:
    return {"F": "female", "M": "male"}.get(case.recording.sex or "", NOT_RECORDED)


def _age_band(case: Case) -> str:
    age = case.recording.age
    if age is None:
        return NOT_RECORDED
    return next((band for limit, band in AGE_BANDS.items() if age < limit), f"{max(AGE_BANDS)} and over")


def _by_diagnosis(controls: Cases) -> dict[str, Cases]:
    speakers = Counter(dict(zip(controls.assessed.speakers, map(_diagnosis, controls.assessed), strict=True)).values())

    def group(case: Case) -> str:
        is_common = speakers[_diagnosis(case)] >= FEWEST_WITH_DIAGNOSIS
        return _diagnosis(case) if is_common or not case.recording.diagnosis else "rarer diagnoses"

    return controls.by(group)


def _diagnosis(case: Case) -> str:
    return re.split(r"[,;(]", case.recording.diagnosis or "none recorded")[0].strip().lower()

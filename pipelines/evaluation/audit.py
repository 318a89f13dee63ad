"""The confound audit, and what it means in plain words."""

from collections.abc import Iterator, Sequence

from .cases import Cases
from .confounds import BEATEN, CHANCE, CONFOUNDS, UNBEATEN, against_confound, is_above
from .ranking import MATCHED_YEARS
from .study import Finding, Study
from .table import Row, Table, cell_text

POOLED = "the pooled calls"


def audit(study: Study, headline: Cases) -> tuple[dict[str, Table], list[Finding]]:
    subsets = study.cases.without_syllables.subsets | ({POOLED: headline} if len(headline.subsets) > 1 else {})
    groups = {name: cases for name, cases in subsets.items() if cases.has_both_classes}
    rows: list[Row] = []
    findings = [] if groups else [Finding("No confound could be tested: that needs both patients and controls.")]
    for name, cases in groups.items():
        rivals = [{"group": name, "confound": each} | against_confound(cases, CONFOUNDS[each]) for each in CONFOUNDS]
        findings += [_about_ranking(name, cases), *_about_confounds(name, rivals)]
        rows += rivals
    tables = {
        "confounds": Table(
            "What the confounds achieve alone",
            "Logistic regression on each confound, by speaker and out of fold, beside the model on the same calls. "
            "Silence is the spectrum of a recording's pauses. An AUC of 0.5 is chance.",
            rows,
        ),
        "age_matched": Table(
            "With age matched",
            f"The AUC over pairs of a patient and a control who are within {MATCHED_YEARS} years of each other. "
            "The last column is what the matching leaves of age.",
            [_matched(name, cases) for name, cases in groups.items()],
        ),
        "shuffled": Table("Shuffled labels", "", [{"labels": "shuffled", "auc": study.shuffle.auc}]),
    }
    return tables, [*findings, study.shuffle.finding]


def _matched(name: str, cases: Cases) -> Row:
    return {
        "group": name,
        "auc": cases.auc,
        "age_matched_auc": cases.age_matched_auc,
        "age_on_same_pairs": cases.age_left_over,
    }


def _about_ranking(name: str, cases: Cases) -> Finding:
    matched = cases.age_matched_auc
    if cases.auc.high is not None and cases.auc.high < CHANCE:
        doubt = f"the model is inverted: controls score above patients, AUC {cases.auc.text()}"
    elif not is_above(cases.auc, CHANCE):
        doubt = f"the model is not shown to beat chance: AUC {cases.auc.text()}"
    elif matched.value is None:
        doubt = "no patient and control are known to be of like age, so age cannot be ruled out"
    elif not is_above(matched, CHANCE):
        doubt = f"the model is not shown to beat chance once age is matched: AUC {matched.text()}"
    else:
        return Finding(
            f"In {name}, the model beats chance with age matched: AUC {matched.text()}, where age alone still gives "
            f"{cases.age_left_over.value_text()}."
        )
    return Finding(f"In {name}, {doubt}.", is_worrying=True)


def _about_confounds(name: str, rows: Sequence[Row]) -> Iterator[Finding]:
    conclusions = {
        UNBEATEN: "The model does no better, within the margin of error, so it may be hearing that, not Parkinson's.",
        BEATEN: "The model does better, but may owe part of its result to that.",
    }
    for verdict, conclusion in conclusions.items():
        found = [
            f"by {row['confound']} alone, AUC {cell_text(row['confound_auc'])}"
            for row in rows
            if row["verdict"] == verdict
        ]
        if found:
            text = f"In {name}, patients can be told from controls {'; '.join(found)}. {conclusion}"
            yield Finding(text, is_worrying=verdict == UNBEATEN)

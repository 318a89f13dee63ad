"""Runs every check on a study."""

from dataclasses import dataclass

from ...models.errors import InputError
from .audit import Finding, audit
from .breakdowns import breakdowns, by_rule
from .cases import Cases
from .clinic import long_calls, per_thousand, repeated_calls
from .credits import credits_table
from .goals import MISSED, goals
from .intervals import Figure
from .robustness import robustness
from .sounds import non_voice
from .study import Options, Study
from .table import Table
from .transfer import transfer

MOST_ATTRIBUTIONS = 15


@dataclass(frozen=True)
class Report:
    study: Study
    headline: Cases
    summary: list[Finding]
    findings: list[Finding]
    """Of the confound audit."""
    tables: dict[str, Table]


def pooled_cases(study: Study) -> Cases:
    headline = study.cases.headline(study.sampling)
    if not headline:
        raise InputError("The data hold only repeated syllables, which are never scored. Add vowels or speech.")
    return headline


def make_report(study: Study, options: Options) -> Report:
    headline = pooled_cases(study)
    audited, findings = audit(study, headline)
    tables = (
        breakdowns(study.cases, headline)
        | audited
        | transfer(study, headline)
        | robustness(study.judges, study.cases, headline)
        | {
            "data": credits_table(study.cases),
            "by_rule": by_rule(study.judges, study.sampling),
            "per_thousand": per_thousand(headline, options.prevalence),
            "long_calls": long_calls(headline),
            "repeated_calls": repeated_calls(headline, study.manifest.baseline.between_call_share),
            "non_voice": non_voice(study.judges, options.background),
            "attributions": _attributions(study),
        }
    )
    tables["goals"] = goals(headline, tables)
    return Report(study, headline, _summary(study, headline, findings, tables["goals"]), findings, tables)


def _summary(study: Study, headline: Cases, findings: list[Finding], checked: Table) -> list[Finding]:
    summary = [Finding(warning, is_worrying=True) for warning in study.warnings]
    for task, cases in headline.tasks.items():
        rates = {"patients": cases.sensitivity, "controls": cases.false_alerts}
        flagged = [
            f"{rate.count} of {rate.calls} {who}' calls, {rate.text()}" for who, rate in rates.items() if rate.calls
        ]
        said = f" Alerts were raised on {', and on '.join(flagged)}." if flagged else ""
        outcomes = f"{cases.outcomes.count} of {len(cases)} calls had an outcome."
        summary.append(Finding(f"{task.capitalize()}: {outcomes}{said}", is_worrying=not cases.assessed))
    if worries := sum(finding.is_worrying for finding in findings):
        summary.append(Finding(f"The confound audit gives reasons for doubt: {worries}, below.", is_worrying=True))
    missed = sum(row["verdict"] == MISSED for row in checked.rows)
    return [*summary, Finding(f"Goals missed: {missed} of {len(checked.rows)}.", is_worrying=bool(missed))]


def _attributions(study: Study) -> Table:
    return Table(
        "Feature attributions",
        "The features that move the network's logit most, by mean absolute Shapley value. They describe the "
        "checkpoint, not the disease.",
        [
            {"task": kind, "feature": feature, "attribution": Figure.of(size)}
            for kind, sizes in study.attributions.items()
            for feature, size in list(sizes.items())[:MOST_ATTRIBUTIONS]
        ],
    )

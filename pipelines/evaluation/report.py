"""Runs every check on a study."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ...models.errors import InputError
from .audit import audit
from .breakdowns import breakdowns, by_rule
from .cases import Cases
from .clinic import long_calls, per_thousand, repeated_calls
from .credits import credits_table
from .goals import MISSED, goals
from .intervals import Figure
from .robustness import has_enough_voice, robustness
from .sounds import non_voice
from .study import Finding, Options, Study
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
    tables["goals"] = goals(headline, _set_aside(study, headline), tables)
    return Report(study, headline, _summary(study, headline, findings, tables["goals"]), findings, tables)


def _summary(study: Study, headline: Cases, findings: list[Finding], checked: Table) -> list[Finding]:
    summary = [Finding(warning, is_worrying=True) for warning in [*study.warnings, *_drift(study, headline)]]
    summary += [
        Finding(f"{task.capitalize()}: {_in_words(cases)}", is_worrying=not cases.assessed)
        for task, cases in headline.tasks.items()
    ]
    summary += [
        Finding(f"Not counted above, since the recipe sets it aside, is {name}: {_in_words(cases)}", is_worrying=True)
        for name, cases in _set_aside(study, headline).subsets.items()
    ]
    if any(finding.is_worrying for finding in findings):
        summary.append(Finding("The confound audit gives reasons to doubt these figures.", is_worrying=True))
    verdicts = Counter(row["verdict"] for row in checked.rows)
    tally = "; ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    return [*summary, Finding(f"Of {len(checked.rows)} goals: {tally}.", is_worrying=MISSED in verdicts)]


def _drift(study: Study, headline: Cases) -> Iterator[str]:
    for task, cases in study.in_sample.headline(study.sampling).tasks.items():
        own, held_out = cases.false_alerts, headline.tasks[task].false_alerts
        if own.value is not None and held_out.high is not None and own.value > held_out.high:
            yield (
                f"Do not use this checkpoint at its own threshold. On {task} it flags {own.text()} of the controls "
                f"that it was trained on, where its folds flag {held_out.value_text()}. "
                "Train for longer, or calibrate it."
            )


def _in_words(cases: Cases) -> str:
    rates = {"patients": cases.sensitivity, "controls": cases.false_alerts}
    flagged = [f"{rate.count} of {rate.calls} {who}' calls, {rate.text()}" for who, rate in rates.items() if rate.calls]
    text = f"{len(cases.assessed)} of {len(cases)} calls had an outcome"
    if short := sum(not case.is_assessed and not has_enough_voice(case) for case in cases):
        text += f"; {short} were too short for one"
    return f"{text}. Alerts were raised on {', and on '.join(flagged)}." if flagged else f"{text}."


def _set_aside(study: Study, headline: Cases) -> Cases:
    return study.cases.without_syllables.without(headline)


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

"""What the measured rates would mean in use: at a clinic's prevalence, on long calls and over repeated ones."""

from operator import attrgetter

import numpy as np
from scipy.stats import norm

from ..audio.settings import Kind
from ..training.calibrate import LONG_CALL_SECONDS, long_call_peak
from .cases import Case, Cases
from .intervals import SEED, Figure, Numbers, Share, rate
from .table import Row, Table

CALLS = 1000
REPEATS = (1, 2, 5, 10)
LONG_CALL = f"simulated {LONG_CALL_SECONDS // 60}-minute calls"


class Count(Figure, frozen=True):
    style = ".1f"


def per_thousand(cases: Cases, prevalence: float) -> Table:
    groups = {"all": cases} | cases.tasks
    return Table(
        f"Alerts per {CALLS:,} calls",
        f"Of {CALLS:,} calls with an outcome, if {prevalence * 100:g}% of callers have Parkinson's and callers are "
        "like the speakers here.",
        [{"task": name} | _alerts(group, prevalence) for name, group in groups.items() if group.has_both_classes],
    )


def _alerts(cases: Cases, prevalence: float) -> Row:
    true = CALLS * prevalence * cases.sensitivity.numbers
    false = CALLS * (1 - prevalence) * cases.false_alerts.numbers
    other_end = [0, 2, 1]
    with np.errstate(invalid="ignore"):
        right = true / (true + false[other_end])
    return {
        "true_alerts": Count.of(*true),
        "false_alerts": Count.of(*false),
        "patients_missed": Count.of(*(CALLS * prevalence - true[other_end])),
        "alerts_that_are_true": Share.of(*right),
    }


def long_calls(cases: Cases) -> Table:
    # Not the calibration's own random numbers, which would flatter it.
    random, controls = np.random.default_rng([SEED, 1]), cases.assessed.controls
    passed = {case: long_call_peak(case.manifest, case.result, random) > case.result.threshold for case in controls}
    groups = {"all": controls, "those who spoke": controls.where(_has_speech)}
    return Table(
        f"False alerts on {LONG_CALL}",
        "Each control's speech is continued by simulation from the fitted variances; a vowel stays as it is. "
        "No real call was this long.",
        [
            {"controls": name, "as_recorded": group.false_alerts, "simulated": group.share_of_all(passed.__getitem__)}
            for name, group in groups.items()
            if group
        ],
    )


def _has_speech(case: Case) -> bool:
    return any(stream.startswith(Kind.SPEECH) for stream in case.result.evidence)


def repeated_calls(cases: Cases, between_call_share: float) -> Table:
    once = cases.false_alerts
    rows: list[Row] = [
        {
            "calls": calls,
            "modelled": Share.of(*at_least_once(once.numbers, calls, 1 - between_call_share)),
            "if_independent": Share.of(*at_least_once(once.numbers, calls, 0)),
        }
        for calls in (REPEATS if once.calls else ())
    ]
    return Table(
        "Risk of a false alert over repeated calls",
        "Each call is another chance. This is a model, not a measurement: it assumes that "
        f"{between_call_share:.0%} of the variance of a caller's score changes from call to call. {_seen(cases)}",
        rows,
    )


def at_least_once(risk: Numbers, calls: int, correlation: float) -> Numbers:
    """The chance of passing a threshold in any of `calls` normal scores that are correlated alike."""
    offsets, weights = np.polynomial.hermite_e.hermegauss(80)
    margins = norm.isf(risk)[:, None] - np.sqrt(correlation) * offsets
    never = norm.cdf(margins / np.sqrt(max(1 - correlation, 1e-9))) ** calls @ (weights / weights.sum())
    return np.asarray(np.clip(1 - never, 0, 1))


def _seen(cases: Cases) -> str:
    by_speaker = cases.assessed.controls.by(attrgetter("recording.speaker"))
    flagged = {name: any(case.alerted for case in calls) for name, calls in by_speaker.items() if len(calls) > 1}
    if not flagged:
        return "No control has more than one assessed recording."
    seen = rate(list(flagged.values()), list(flagged))
    return (
        f"Of the {seen.speakers} controls with several assessed recordings, which may be from one sitting, "
        f"{seen.count} had an alert: {seen.text()}."
    )

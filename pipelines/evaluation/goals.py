"""The figures that a checkpoint should reach before it screens other people's calls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..audio.settings import Kind
from ..screening.results import Outcome
from .cases import Cases
from .clinic import LONG_CALL
from .conditions import QUIETER
from .intervals import Figure, Share
from .table import Cell, Row, Table

MET, UNSURE, MISSED, UNMEASURED = "met", "met but uncertain", "missed", "not measured"
CHECKED_LINES = ("A-law", "Opus", QUIETER)


@dataclass(frozen=True)
class Goal:
    limit: float
    is_ceiling: bool = False

    def judge(self, check: str, measured: Cell) -> Row:
        assert isinstance(measured, Figure)  # noqa: S101
        limit = f"{self.limit:.0%}" if isinstance(measured, Share) else f"{self.limit:g}"
        goal = f"{limit} or {'less' if self.is_ceiling else 'more'}"
        return {"check": check, "goal": goal, "measured": measured, "verdict": self._verdict(measured)}

    def _verdict(self, figure: Figure) -> str:
        if figure.value is None:
            return UNMEASURED
        if not self._allows(figure.value):
            return MISSED
        return MET if self._allows(figure.low) and self._allows(figure.high) else UNSURE

    def _allows(self, number: float | None) -> bool:
        return number is not None and (number <= self.limit if self.is_ceiling else number >= self.limit)


VOWEL_AUC, MATCHED_VOWEL_AUC, SPEECH_AUC = Goal(0.82), Goal(0.78), Goal(0.85)
SENSITIVITY, VOICE_KEPT, OUTCOMES = Goal(0.4), Goal(0.95), Goal(0.9)
FALSE_ALERTS, FALSE_ALERTS_ELSEWHERE = Goal(0.07, is_ceiling=True), Goal(0.1, is_ceiling=True)
RISE, SCORE_MOVE = Goal(0.05, is_ceiling=True), Goal(0.3, is_ceiling=True)


def goals(headline: Cases, set_aside: Cases, tables: Mapping[str, Table]) -> Table:
    return Table(
        "Goals",
        f'What a default model should reach. "{UNSURE.capitalize()}" means that the figure reaches the goal but its '
        "interval does not. Rises are in percentage points.",
        [*_false_alerts(headline, set_aside, tables), *_detection(headline, tables), *_robustness(tables)],
    )


def _false_alerts(headline: Cases, set_aside: Cases, tables: Mapping[str, Table]) -> Iterator[Row]:
    yield FALSE_ALERTS.judge("False alerts, pooled", headline.false_alerts)
    for row in tables["in_sample"].rows:
        check = f"False alerts of the checkpoint on its own training controls: {row['task']}"
        yield FALSE_ALERTS.judge(check, row["false_alerts_of_checkpoint"])
    for row in tables["long_calls"].rows:
        yield FALSE_ALERTS.judge(f"False alerts on {LONG_CALL}: {row['controls']}", row["simulated"])
    elsewhere = [row for row in tables["left_out"].rows if _is_measured(row["false_alerts"])]
    for row in elsewhere:
        yield FALSE_ALERTS_ELSEWHERE.judge(f"False alerts, corpus left out: {row['group']}", row["false_alerts"])
    if not elsewhere:
        yield FALSE_ALERTS_ELSEWHERE.judge("False alerts, corpus left out", Share())
    for name, cases in set_aside.controls.subsets.items():
        yield FALSE_ALERTS_ELSEWHERE.judge(f"False alerts, set aside by the recipe: {name}", cases.false_alerts)
    for row in tables["distractions"].rows:
        yield RISE.judge(f"Rise in false alerts with {row['condition']}", row["rise"])


def _detection(headline: Cases, tables: Mapping[str, Table]) -> Iterator[Row]:
    for name, cases in headline.subsets.items():
        if cases.patients and cases[0].task == Kind.VOWEL:
            yield VOWEL_AUC.judge(f"AUC: {name}", cases.auc)
            yield MATCHED_VOWEL_AUC.judge(f"Age-matched AUC: {name}", cases.age_matched_auc)
    for row in tables["other_controls"].rows:
        if headline.subsets[str(row["patients"])][0].task != Kind.VOWEL:
            yield SPEECH_AUC.judge(f"AUC: {row['patients']}, against controls: {row['controls']}", row["auc"])
    for task, cases in headline.patients.tasks.items():
        yield SENSITIVITY.judge(f"Sensitivity: {task}", cases.sensitivity)


def _robustness(tables: Mapping[str, Table]) -> Iterator[Row]:
    for row in tables["by_codec"].rows:
        if row["line"] in CHECKED_LINES:
            yield VOICE_KEPT.judge(f"Voice kept: {row['line']}", row["voice_kept"])
            yield SCORE_MOVE.judge(f"Median move of the score: {row['line']}", row["score_move"])
    for row in tables["outcomes"].rows:
        if row["group"] in {"patients", "controls"}:
            yield OUTCOMES.judge(f"Calls with enough voice that get an outcome: {row['group']}", row["outcomes"])
    scored = [row["outcome"] != Outcome.NOT_ASSESSABLE.replace("_", " ") for row in tables["non_voice"].rows]
    # The sounds are chosen, not sampled, so an interval would mean nothing.
    yield {
        "check": "Silence, noise, music and tones that get an outcome",
        "goal": "none",
        "measured": f"{sum(scored)} of {len(scored)}",
        "verdict": MISSED if any(scored) else MET,
    }


def _is_measured(cell: Cell) -> bool:
    return isinstance(cell, Figure) and cell.value is not None

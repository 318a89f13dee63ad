"""Whether results survive another line, a quiet voice, room noise and hesitation, and who gets an outcome at all."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...models.pitch import FRAMES_PER_SECOND, HOP
from ..audio.settings import Kind
from .bootstrap import median, ratio
from .cases import Case, Cases
from .conditions import QUIETEST_DBFS, distractions, other_lines, screen_under
from .fillers import SECONDS
from .intervals import Share, change_in_rate
from .table import Row, Table
from .trial import Judge

ENOUGH_VOWEL, ENOUGH_SPEECH = 1.5, 8
AUDIBLE_RANGE_DB = 30


def robustness(judges: Sequence[Judge], everything: Cases, headline: Cases) -> dict[str, Table]:
    assessed = headline.assessed
    lines, sounds = other_lines(assessed), distractions(assessed.controls, everything)
    again = screen_under(judges, lines | sounds)
    original = {case.example: case for case in assessed}
    pairs = {name: (Cases(original[case.example] for case in cases), cases) for name, cases in again.items() if cases}
    return {
        "by_codec": Table(
            "By codec and level",
            "The calls that had an outcome by G.711 mu-law, sent again. A quieter call stops at "
            f"{QUIETEST_DBFS} dBFS. The score's move is the median distance, in standard deviations.",
            [{"line": name} | _line(*pairs[name]) for name in lines if name in pairs],
        ),
        "distractions": Table(
            "Room noise and fillers",
            f'Controls only. A filler is an "errr" of {SECONDS[0]:g} to {SECONDS[1]:g} s, at the start and about every '
            "four seconds of speech: a piece of the speaker's own held vowel, or one of their voiced sounds drawn "
            "out. Rates are of the calls that had an outcome both times.",
            [{"condition": name} | _distraction(*pairs[name]) for name in sounds if name in pairs],
        ),
        "outcomes": _outcomes(headline.where(has_enough_voice)),
    }


def has_enough_voice(case: Case) -> bool:
    """By the time from the first sound to the last. Asking the pipeline would excuse whatever it drops."""
    samples = case.example.samples
    power = samples[: len(samples) // HOP * HOP].reshape(-1, HOP).var(axis=1)
    audible = np.flatnonzero(power > power.max(initial=0) * 10 ** (-AUDIBLE_RANGE_DB / 10))
    seconds = (np.ptp(audible) + 1) / FRAMES_PER_SECOND if len(audible) else 0
    return bool(seconds >= (ENOUGH_VOWEL if Kind.VOWEL in case.task else ENOUGH_SPEECH))


def _line(before: Cases, after: Cases) -> Row:
    had, has = (np.array([case.result.voice_seconds for case in cases]) for cases in (before, after))
    was, now = _with_outcomes(before, after)
    return {
        "outcomes": after.outcomes,
        "voice_kept": Share.of(*ratio(np.minimum(had, has), had, before.speakers).numbers),
        "score_move": median(np.abs(now.labelled_scores[1] - was.labelled_scores[1]), now.speakers),
        "auc": after.auc,
        "sensitivity": after.sensitivity,
        "false_alerts": after.false_alerts,
    }


def _distraction(before: Cases, after: Cases) -> Row:
    was, now = _with_outcomes(before, after)
    return {
        "outcomes": after.outcomes,
        "false_alerts_before": was.false_alerts,
        "false_alerts_after": now.false_alerts,
        "rise": change_in_rate([case.alerted for case in was], [case.alerted for case in now], now.speakers),
    }


def _with_outcomes(before: Cases, after: Cases) -> tuple[Cases, Cases]:
    return Cases(case for case, again in zip(before, after, strict=True) if again.is_assessed), after.assessed


def _outcomes(enough: Cases) -> Table:
    groups = {"patients": enough.patients, "controls": enough.controls} | enough.subsets
    return Table(
        "Calls with enough voice that get an outcome",
        f"Recordings with {ENOUGH_VOWEL:g} s of vowel or {ENOUGH_SPEECH} s of speech from the first sound to the last.",
        [
            {"group": name, "outcomes": cases.outcomes, "reasons_for_none": _reasons(cases)}
            for name, cases in groups.items()
            if cases
        ],
    )


def _reasons(cases: Cases) -> str:
    reasons = Counter(case.result.reason for case in cases if case.result.reason)
    return ", ".join(f"{reason.replace('_', ' ')} {count}" for reason, count in reasons.most_common())

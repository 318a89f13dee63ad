"""Whether a step of the guided test gave enough voice. A verdict is about the recording, never about the score."""

from enum import StrEnum

from ...pipelines.audio.gate import Drop
from ...pipelines.audio.settings import Kind
from ...pipelines.screening.results import Result


class Verdict(StrEnum):
    GOOD = "good"
    TOO_SHORT = "too_short"
    TOO_NOISY = "too_noisy"
    TOO_LOUD = "too_loud"
    BAD_CONNECTION = "bad_connection"


FAULTS = {
    Verdict.TOO_NOISY: (Drop.NOISE, Drop.MUSIC, Drop.TONE, Drop.UNFAMILIAR),
    Verdict.TOO_LOUD: (Drop.CLIPPING,),
    Verdict.BAD_CONNECTION: (Drop.PACKET_LOSS, Drop.OVERLOAD, Drop.MODEL_ERROR),
}
# Less than this is a cough or a knock, and not why the step fell short.
LEAST_FAULT_SECONDS = 1.5


def judge_step(kind: Kind, enough_seconds: float, before: Result, after: Result) -> Verdict:
    """From the call's results so far, on either side of one attempt."""
    gained = round(after.voice_seconds - before.voice_seconds, 2)
    if gained >= enough_seconds and any(stream.startswith(f"{kind}.") for stream in after.evidence):
        return Verdict.GOOD
    lost = {verdict: _dropped(after, drops) - _dropped(before, drops) for verdict, drops in FAULTS.items()}
    worst = max(lost, key=lost.__getitem__)
    return worst if lost[worst] >= LEAST_FAULT_SECONDS else Verdict.TOO_SHORT


def _dropped(result: Result, drops: tuple[Drop, ...]) -> float:
    return sum(result.dropped_seconds.get(drop, 0) for drop in drops)

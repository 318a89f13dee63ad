"""The optional facts about a recording, as people type them."""

import re

from .labels import SPELLINGS, Label
from .tables import Row, simplify

OLDEST = 120
SAMPLE_RATES = range(4000, 768_001)
SEXES: dict[str, str | None] = {
    **dict.fromkeys("f female w woman".split(), "F"),
    **dict.fromkeys("m male man".split(), "M"),
    **dict.fromkeys("x o u other non_binary not_stated".split()),
}
TASKS = {
    **dict.fromkeys("vowel vowels sustained_vowel phonation".split(), "vowel"),
    **dict.fromkeys("speech read reading passage sentence sentences monologue conversation".split(), "speech"),
    **dict.fromkeys("ddk pataka pa_ta_ka".split(), "ddk"),
}
SIDES = {"l": 1, "left": 1, "r": 2, "right": 2}


def read_age(row: Row) -> float | None:
    if not row.has("age"):
        return None
    if not 0 < row.number("age") <= OLDEST:
        raise row.error("age", "is not an age in years. Leave it empty if it is not known")
    return row.number("age")


def read_sex(row: Row, column: str = "sex") -> str | None:
    # Numbers are refused: some tables code women as 1, and others men.
    return row.choice(column, SEXES, "F or M, or leave it empty") if row.has(column) else None


def read_task(row: Row) -> str | None:
    return row.choice("task", TASKS, "vowel, speech or ddk, or leave it empty") if row.has("task") else None


def read_diagnosis(row: Row, label: Label) -> str | None:
    if label is Label.PD:
        return None
    if row.has("diagnosis") and SPELLINGS.get(simplify(row.text("diagnosis"))) is not Label.HEALTHY:
        return " ".join(row.text("diagnosis").lower().split())
    return "unspecified voice disorder" if label is Label.VOICE_DISORDER else None


def read_channel(row: Row) -> int | None:
    if not row.has("channel"):
        return None
    channel = SIDES.get(row.text("channel").lower()) or row.number("channel")
    if channel < 1 or channel % 1:
        raise row.error("channel", "is not a channel. They count from 1, the left")
    return int(channel)


def read_source_rate(row: Row) -> int | None:
    if not row.has("source_rate"):
        return None
    # No audio is sampled at 44.1 Hz, so 44.100 and 44,100 can only be grouped thousands.
    match = re.fullmatch(r"(\d+)[.,'\s]?(\d{3})(?:[.,]0+)?(?:\s*hz)?", row.text("source_rate"), re.IGNORECASE)
    if not match or (rate := int(match[1] + match[2])) not in SAMPLE_RATES:
        raise row.error("source_rate", "is not a sample rate in Hz, such as 44100")
    return rate

"""The ways that people write a recording's class."""

from enum import StrEnum

from .tables import Row


class Label(StrEnum):
    PD = "pd"
    HEALTHY = "healthy"
    VOICE_DISORDER = "voice_disorder"
    """A control whose voice is disordered for another reason."""


SPELLINGS = {
    spelling: label
    for label, spellings in {
        Label.PD: "pd 1 true yes y positive patient case parkinson parkinsons parkinsons_disease parkinson_disease pwp "
        "pwpd",
        Label.HEALTHY: "healthy 0 false no n negative control hc healthy_control normal non_pd no_pd not_pd",
        Label.VOICE_DISORDER: "voice_disorder disorder disordered dysphonia dysphonic",
    }.items()
    for spelling in spellings.split()
}


def read_label(row: Row, column: str = "label") -> Label:
    return row.choice(column, SPELLINGS, "pd, healthy or voice_disorder (or 1 for a patient and 0 for a control)")

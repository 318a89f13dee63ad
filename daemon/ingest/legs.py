"""Finds the patient in a PBX's stream. "Mono" there is the audio that comes from the tapped leg."""

from typing import Literal

from ...config.routes import Leg, StreamRoute
from ...pipelines.audio.decoding import AudioFormat
from ...pipelines.screening.results import Reason
from ..messages import CallFacts
from .facts import Stated
from .signals import Begin

Mix = Literal["mono", "stereo", "mixed"]


class StatedStream(Stated, frozen=True):
    patient: Leg | None = None

    def leg(self, route: StreamRoute) -> Leg:
        return self.patient or route.patient


def begin_with_patient(facts: CallFacts, audio_format: AudioFormat, mix: Mix, patient: Leg) -> Begin:
    if mix == "stereo":
        return Begin(facts, audio_format._replace(channels=2, channel=1 if patient == "tapped" else 2))
    exclusion = Reason.MIXED_AUDIO if mix == "mixed" else Reason.NO_AUDIO if patient == "other" else None
    return Begin(facts, audio_format, exclusion)

"""Divides one recording session into calls: one for each person who is heard in the patient's place."""

import uuid
from collections import deque

from ....config.routes import Party, Siprec
from ....pipelines.audio.decoding import AudioFormat
from ....pipelines.screening.results import Reason
from ..facts import Stated, read_as
from ..signals import Begin
from .metadata import MOST_ENTRIES
from .patient import Finding
from .sip import SipRequest

HEADER_PREFIX = "x-voxscreen-"


class StatedHeaders(Stated, frozen=True):
    patient: Party | None = None
    patient_label: str | None = None


def stated_in(request: SipRequest, settings: Siprec) -> StatedHeaders:
    ours = [name for name in map(str.lower, request.headers.keys()) if name.startswith(HEADER_PREFIX)]
    values = {name.removeprefix(HEADER_PREFIX).replace("-", "_"): request.header(name) for name in ours}
    return read_as(
        StatedHeaders, values | {"call_id": request.header(settings.call_id_header) or values.get("call_id")}
    )


class Speakers:
    def __init__(self, settings: Siprec, sip_call_id: str, stated: Stated) -> None:
        self._settings = settings
        self._stated = stated
        # A SIP Call-ID can hold a number or a host's name, and call ids are published.
        self._session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, sip_call_id))
        self._finding = Finding()
        self._speakers: deque[str] = deque(maxlen=MOST_ENTRIES)
        self._base_id = ""
        self._count = 0

    def follow(self, finding: Finding, session_id: str | None, stated: Stated) -> list[Begin]:
        """The call that begins with this request, if one does. None begins until its stream is known."""
        self._finding, self._session_id = finding, session_id or self._session_id
        if stated.call_id not in {None, self._stated.call_id}:
            self._stated, self._count = stated, 0
        elif stated.consent is False:
            self._stated = self._stated.model_copy(update={"consent": False})
        if finding.label is None:
            return []
        begun = [self._begin()] if not self._count or self._has_changed() else []
        if finding.patient and not self._is_latest(finding.patient.identity):
            self._speakers.append(finding.patient.identity)
        return begun

    def on_new_source(self) -> list[Begin]:
        is_vouched_for = self._finding.patient is not None and not self._settings.new_ssrc_is_new_speaker
        return [] if is_vouched_for else [self._begin()]

    def unheard(self) -> list[Begin]:
        """At the end of a session in which the patient was never found, the call that says so."""
        return [] if self._count else [self._begin(Reason.MIXED_AUDIO if self._finding.is_mixed else Reason.NO_AUDIO)]

    def _is_latest(self, identity: str) -> bool:
        return bool(self._speakers) and self._speakers[-1] == identity

    def _has_changed(self) -> bool:
        if patient := self._finding.patient:
            return bool(self._speakers) and not self._is_latest(patient.identity)
        return self._base_id != (self._stated.call_id or self._session_id)

    def _begin(self, exclusion: Reason | None = None) -> Begin:
        """What was stated of the first speaker, their consent above all, is never applied to the next."""
        base_id, patient = self._stated.call_id or self._session_id, self._finding.patient
        stated = Stated(synthetic=self._stated.synthetic) if self._count else self._stated
        # One who comes back may have withdrawn their consent the first time.
        has_returned = self._count > 0 and patient is not None and patient.identity in self._speakers
        self._base_id, self._count = base_id, self._count + 1 if base_id == self._base_id else 1
        call_id = base_id if self._count == 1 else f"{base_id}.{self._count}"
        facts = stated.facts(self._settings, call_id=call_id, number=patient.user if patient else None)
        is_newcomer = self._count > 1 or has_returned or self._stated.consent is False
        return Begin(facts, AudioFormat(), exclusion, is_newcomer=is_newcomer)

"""What the ingest side and the supervisor say to each other. None of it holds audio."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StrictBool

from ..pipelines.screening.results import Reason, Result
from .events import Event, EventSource

PROBE_ROUTE = "probe"

Text = Annotated[str, Field(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f\x7f]*$")]


class CallFacts(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True):
    """What a site says about a call, by its route or ahead of it."""

    call_id: Text | None = None
    """Unique, and published as it is: never a name or a phone number."""
    consent: StrictBool | None = None
    """Nothing is scored without it."""
    caller_id: Text | None = None
    """The site's id for the patient. Only its keyed pseudonym is kept."""
    reference: Text | None = None
    """Published as it is, such as an appointment number."""
    known_diagnosis: StrictBool = False
    under_18: StrictBool = False
    synthetic: StrictBool = False
    """The voice is not a person's."""


class Identity(BaseModel, frozen=True):
    """`CallFacts`, with the caller's id already replaced by its pseudonym."""

    consent: bool | None = None
    caller: str | None = None
    reference: str | None = None
    known_diagnosis: bool = False
    under_18: bool = False
    synthetic: bool = False

    def over(self, earlier: "Identity") -> "Identity":
        """These facts, with the gaps filled from earlier ones. A refusal of consent in either stands."""
        merged = earlier.model_dump() | self.model_dump(exclude_defaults=True)
        return Identity(**merged | ({"consent": False} if earlier.consent is False else {}))

    def exclusion(self, *, consent_collected: bool) -> Reason | None:
        if not (consent_collected if self.consent is None else self.consent):
            return Reason.NO_CONSENT
        return Reason.KNOWN_DIAGNOSIS if self.known_diagnosis else Reason.UNDER_18 if self.under_18 else None


@dataclass(frozen=True)
class Admit:
    route: str
    identity: Identity
    blank: Result
    """Stands as the result if the node dies before anything is scored."""
    needs_announcement: bool


@dataclass(frozen=True)
class Admitted:
    source: EventSource
    identity: Identity
    started: Event


@dataclass(frozen=True)
class Progress:
    """A call's result so far, and the last sequence number that it has used."""

    source: EventSource
    sequence: int
    result: Result


RefusalReason = Literal["unready", "too_many_calls", "too_fast", "duplicate", "not_announced"]


class CallRefusedError(Exception):
    """The call was not accepted, so it gets no events."""

    def __init__(self, reason: RefusalReason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    @property
    def http_status(self) -> int:
        return {"duplicate": 409, "not_announced": 404, "too_fast": 429}.get(self.reason, 503)

"""What the daemon tells the world, as CloudEvents in structured JSON. The docstrings are user docs."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Generic, Literal, NamedTuple, TypeVar

from pydantic import SerializeAsAny

from ..pipelines.screening.results import Look, Published

Data = TypeVar("Data", bound=Published)


class EventType(StrEnum):
    STARTED = "voxscreen.call.started"
    SCORED = "voxscreen.call.scored"
    ENDED = "voxscreen.call.ended"
    ALERT_RAISED = "voxscreen.alert.raised"
    ALERT_RETRACTED = "voxscreen.alert.retracted"


# Outside voxscreen/v1, so that no clinical subscriber ever sees a probe.
PROBE_TOPICS = "voxscreen/probe"
TOPICS = {
    EventType.STARTED: "calls",
    EventType.SCORED: "scores",
    EventType.ENDED: "calls",
    EventType.ALERT_RAISED: "alerts",
    EventType.ALERT_RETRACTED: "alerts",
}


class AboutCall(Published, frozen=True):
    call_id: str
    caller: str | None
    """The keyed pseudonym of the caller's id."""
    reference: str | None


class Started(AboutCall, frozen=True):
    route: str
    synthetic: bool


class Scored(Look, AboutCall, frozen=True):
    """The running score, just after one window."""


class CloudEvent(Published, Generic[Data], frozen=True):
    specversion: Literal["1.0"] = "1.0"
    id: str
    """The same however often the event is delivered."""
    source: str
    type: EventType
    subject: str
    """The call's id."""
    time: datetime
    sequence: int
    """Rises with each event of a call, from 1. It may skip."""
    datacontenttype: Literal["application/json"] = "application/json"
    data: SerializeAsAny[Data]


class Event(NamedTuple):
    """An event ready to send."""

    id: str
    topic: str
    time: float
    body: str


class EventSource(NamedTuple):
    """Makes one call's events."""

    site: str
    call_id: str
    key: str
    """Unique for ever, which a call id is not once its call has been erased."""
    is_probe: bool = False

    def event(self, kind: EventType, sequence: int, data: Published) -> Event:
        name, now = kind.rpartition(".")[2], datetime.now(UTC)
        event_id = f"{self.key}.{name}.{sequence}" if kind is EventType.SCORED else f"{self.key}.{name}"
        body = CloudEvent[Published](
            id=event_id,
            source=f"/voxscreen/{self.site}",
            type=kind,
            subject=self.call_id,
            time=now,
            sequence=sequence,
            data=data,
        )
        root = f"{PROBE_TOPICS}/{self.site}" if self.is_probe else topic_root(self.site)
        return Event(event_id, f"{root}/{TOPICS[kind]}", now.timestamp(), body.model_dump_json())


def topic_root(site: str) -> str:
    return f"voxscreen/v1/{site}"

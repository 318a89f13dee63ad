"""Events that must reach the broker. Each is written in the same transaction as what it tells of."""

import json
from collections.abc import Sequence

from sqlalchemy import Connection, func, insert, select, text, update

from ...pipelines.screening.results import Reason, Result
from ..events import PROBE_TOPICS, CloudEvent, Event, EventType
from .schema import calls, events

EVENT_COLUMNS = (events.c.id, events.c.topic, events.c.time, events.c.body)
# The table's own counter, since the newest rows may have been erased, expired or a probe's.
LAST_CURSOR = {
    "sqlite": "SELECT seq FROM sqlite_sequence WHERE name = 'events'",
    "postgresql": "SELECT last_value FROM events_cursor_seq WHERE is_called",
}


def add(connection: Connection, call_key: str, node: str, event: Event) -> Event:
    connection.execute(insert(events), {"call_key": call_key, "owed_by": node, **event._asdict()})
    return event


def redact(connection: Connection, call_key: str) -> None:
    """Take all that was measured out of a call's events, sent or not. They keep their ids and their places."""
    stored = select(events.c.cursor, events.c.body).where(events.c.call_key == call_key)
    for cursor, body in connection.execute(stored).all():
        if json.loads(body)["type"] in {EventType.ALERT_RAISED, EventType.ENDED}:
            event = CloudEvent[Result].model_validate_json(body)
            bare = event.model_copy(update={"data": event.data.unassessed(Reason.CONSENT_WITHDRAWN)})
            connection.execute(update(events).where(events.c.cursor == cursor).values(body=bare.model_dump_json()))


def owed(connection: Connection, node: str, limit: int) -> list[Event]:
    query = select(*EVENT_COLUMNS).where(events.c.owed_by == node).order_by(events.c.cursor).limit(limit)
    return [Event(*row) for row in connection.execute(query)]


def mark_delivered(connection: Connection, ids: Sequence[str]) -> None:
    connection.execute(update(events).where(events.c.id.in_(ids)).values(owed_by=None))


def backlog(connection: Connection, node: str) -> tuple[int, float | None]:
    """How many events a node owes, and the time of the oldest."""
    count, oldest = connection.execute(
        select(func.count(), func.min(events.c.time)).where(events.c.owed_by == node)
    ).one()
    return count, oldest


def history(connection: Connection, after: int, limit: int, call_id: str | None = None) -> list[tuple[int, str]]:
    """Cursors and bodies, oldest first."""
    query = select(events.c.cursor, events.c.body).where(events.c.cursor > after).order_by(events.c.cursor).limit(limit)
    query = query.where(~events.c.topic.startswith(PROBE_TOPICS))
    if call_id is not None:
        query = query.where(events.c.call_key.in_(select(calls.c.key).where(calls.c.call_id == call_id)))
    return [(cursor, body) for cursor, body in connection.execute(query)]


def last_cursor(connection: Connection) -> int:
    """The highest that this store has ever given out."""
    return connection.scalar(text(LAST_CURSOR[connection.dialect.name])) or 0

"""Probe calls pass through the store like any other, and then leave nothing in it."""

from sqlalchemy import Connection, delete, exists, select

from ..messages import PROBE_ROUTE
from .schema import calls, events


def is_owed(connection: Connection, key: str) -> bool:
    return bool(connection.scalar(select(exists().where(events.c.call_key == key, events.c.owed_by.is_not(None)))))


def remove_delivered(connection: Connection) -> None:
    ended = select(calls.c.key).where(
        calls.c.reference == PROBE_ROUTE, calls.c.route == PROBE_ROUTE, calls.c.ended_at.is_not(None)
    )
    for key in connection.scalars(ended).all():
        if not is_owed(connection, key):
            connection.execute(delete(events).where(events.c.call_key == key))
            connection.execute(delete(calls).where(calls.c.key == key))

"""Removing what has passed its retention period."""

import asyncio
import logging
import time

from sqlalchemy import Connection, delete, exists, select, update

from ...config.console import Retention
from . import audit as audit_log
from .database import Database, StoreUnavailableError
from .figures import DAY_SECONDS
from .schema import announcements, audit, calls, events, invitations
from .tokens import RETENTION

log = logging.getLogger(__name__)

SWEEP_SECONDS = 3600
# Few enough that an alert never waits long for its turn to write.
BATCH = 200


async def enforce(database: Database, retention: Retention) -> None:
    """Any number of nodes may run this at once."""
    while True:
        try:
            await sweep(database, retention, time.time())
        except StoreUnavailableError as error:
            log.warning("Old calls were not removed this time: %s", error)
        await asyncio.sleep(SWEEP_SECONDS)


async def sweep(database: Database, retention: Retention, now: float) -> None:
    cutoff, removed = now - retention.call_days * DAY_SECONDS, 0
    while batch := await database.write(_remove_calls, cutoff):
        removed += batch
    await database.write(_remove_leftovers, now, cutoff, now - retention.audit_days * DAY_SECONDS)
    if removed:
        await database.write(audit_log.record, RETENTION, audit_log.Action.EXPIRED, detail=audit_log.counted(removed))
        await database.scrub()


def _remove_calls(connection: Connection, cutoff: float) -> int:
    """A call stays until the broker has its events."""
    owes = exists().where(events.c.call_key == calls.c.key, events.c.owed_by.is_not(None))
    old = select(calls.c.key).where(calls.c.started_at < cutoff, calls.c.ended_at.is_not(None), ~owes)
    keys = connection.scalars(old.order_by(calls.c.started_at).limit(BATCH)).all()
    connection.execute(delete(events).where(events.c.call_key.in_(keys)))
    gone = connection.execute(
        delete(calls).where(calls.c.key.in_(keys)).returning(calls.c.call_id, calls.c.caller)
    ).all()
    connection.execute(delete(invitations).where(invitations.c.call_id.in_([row.call_id for row in gone])))
    forgotten = audit.c.caller.in_([row.caller for row in gone]) & ~exists().where(calls.c.caller == audit.c.caller)
    connection.execute(update(audit).where(forgotten).values(caller=None))
    return len(keys)


def _remove_leftovers(connection: Connection, now: float, cutoff: float, audit_cutoff: float) -> None:
    connection.execute(delete(announcements).where(announcements.c.expires_at < now))
    unused = ~exists().where(calls.c.call_id == invitations.c.call_id)
    connection.execute(delete(invitations).where(invitations.c.expires_at < now, unused))
    connection.execute(delete(audit).where(audit.c.time < audit_cutoff))
    # The bare ends of erased calls. Cursors follow time, so only the head of the table is read.
    first_kept = connection.scalar(
        select(events.c.cursor).where(events.c.time >= cutoff).order_by(events.c.cursor).limit(1)
    )
    is_old = events.c.time < cutoff if first_kept is None else events.c.cursor < first_kept
    has_call = exists().where(calls.c.key == events.c.call_key)
    connection.execute(delete(events).where(is_old, events.c.owed_by.is_(None), ~has_call))

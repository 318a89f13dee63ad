"""The life of a call in the store. Each step is one transaction with its events, and is safe to repeat."""

import time
import uuid
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from ...pipelines.screening.results import Outcome, Reason, Result
from ..events import Event, EventSource, EventType, Started
from ..messages import PROBE_ROUTE, Admit, Admitted, CallRefusedError, Identity, Progress
from . import outbox
from .results import CallRow, find_call, result_columns, result_of, with_aggregate
from .schema import announcements, calls

ANNOUNCEMENT_SECONDS = 24 * 3600


class Ending(NamedTuple):
    result: Result
    events: list[Event]
    is_probe: bool


def announce(connection: Connection, call_id: str, identity: Identity) -> None:
    """Replaces any earlier announcement of the call."""
    _refuse_if_used(connection, call_id)
    now = time.time()
    connection.execute(
        delete(announcements).where((announcements.c.call_id == call_id) | (announcements.c.expires_at < now))
    )
    row = {"caller": identity.caller, "identity": identity.model_dump_json(), "expires_at": now + ANNOUNCEMENT_SECONDS}
    connection.execute(insert(announcements), {"call_id": call_id, **row})


def admit(connection: Connection, request: Admit, site: str, node: str) -> Admitted:
    call_id, now = request.blank.call_id, time.time()
    _refuse_if_used(connection, call_id)
    taken = delete(announcements).where(announcements.c.call_id == call_id, announcements.c.expires_at > now)
    announced = connection.scalar(taken.returning(announcements.c.identity))
    if announced is None and request.needs_announcement:
        raise CallRefusedError("not_announced", "Announce the call with POST /v1/calls first.")
    identity = request.identity.over(Identity.model_validate_json(announced or "{}"))
    source = EventSource(site, call_id, uuid.uuid4().hex, request.route == PROBE_ROUTE)
    names = {"caller": identity.caller, "reference": identity.reference}
    blank = request.blank.model_copy(update={**names, "synthetic": identity.synthetic})
    origin = {"node": node, "route": request.route, "started_at": now, "sequence": 1, "model_id": blank.model_id}
    connection.execute(
        insert(calls), {"key": source.key, "call_id": call_id, "site": site, **names, **origin, **result_columns(blank)}
    )
    started = Started(call_id=call_id, route=request.route, synthetic=identity.synthetic, **names)
    return Admitted(
        source, identity, outbox.add(connection, source.key, node, source.event(EventType.STARTED, 1, started))
    )


def save_progress(connection: Connection, reports: Sequence[Progress]) -> None:
    """For the console to watch, and to end the call with if this node dies."""
    still_live = (calls.c.ended_at.is_(None), calls.c.annulled.is_(None), calls.c.sequence <= bindparam("used"))
    statement = update(calls).where(calls.c.key == bindparam("which"), *still_live).values(sequence=bindparam("used"))
    rows = [{"which": each.source.key, "used": each.sequence, **result_columns(each.result)} for each in reports]
    if rows:
        connection.execute(statement, rows)


def raise_alert(connection: Connection, progress: Progress) -> Event | None:
    """The alert, unless the call has one already or no longer counts."""
    row = _live_row(connection, progress.source.key)
    if row is None or row.alert_stands or row.annulled:
        return None
    result = with_aggregate(connection, progress.result)
    update_call(connection, row, alert_stands=True, sequence=progress.sequence, **result_columns(result))
    return add_event(connection, row, EventType.ALERT_RAISED, progress.sequence, result)


def end_call(connection: Connection, progress: Progress) -> Ending | None:
    """The call's last events, unless it has been ended already."""
    row = _live_row(connection, progress.source.key)
    if row is None:
        return None
    result = result_of(row) if row.annulled else with_aggregate(connection, progress.result)
    if result.reason is Reason.CONSENT_WITHDRAWN:
        outbox.redact(connection, row.key)
    kinds = [EventType.ALERT_RETRACTED] if row.alert_stands and result.outcome is not Outcome.REVIEW else []
    numbered = list(enumerate([*kinds, EventType.ENDED], progress.sequence + 1))
    events = [add_event(connection, row, kind, sequence, result) for sequence, kind in numbered]
    if row.annulled == Reason.ERASED:
        connection.execute(delete(calls).where(calls.c.key == row.key))
    else:
        ended = {"ended_at": time.time(), "sequence": numbered[-1][0], "alert_stands": result.outcome is Outcome.REVIEW}
        update_call(connection, row, **ended, **result_columns(result))
    return Ending(result, events, progress.source.is_probe)


def source_of(row: CallRow) -> EventSource:
    return EventSource(row.site, row.call_id, row.key, row.route == PROBE_ROUTE)


def add_event(connection: Connection, row: CallRow, kind: EventType, sequence: int, result: Result) -> Event:
    """It goes out through the call's own node, whichever node writes it, so that a call's events keep their order."""
    return outbox.add(connection, row.key, row.node, source_of(row).event(kind, sequence, result))


def update_call(connection: Connection, row: CallRow, **columns: object) -> None:
    connection.execute(update(calls).where(calls.c.key == row.key), columns)


def _live_row(connection: Connection, key: str) -> CallRow | None:
    return connection.execute(select(calls).where(calls.c.key == key, calls.c.ended_at.is_(None))).one_or_none()


def _refuse_if_used(connection: Connection, call_id: str) -> None:
    if find_call(connection, call_id):
        raise CallRefusedError("duplicate", "That call_id has been used already.")

"""Taking calls back: consent withdrawn, a call voided, a caller erased."""

from sqlalchemy import Connection, delete, func, select, update

from ...pipelines.screening.results import Reason
from ..events import EventType
from . import outbox
from .ledger import add_event, update_call
from .results import CallRow, find_call, result_columns, result_of
from .schema import announcements, audit, calls, events, invitations


def annul(connection: Connection, call_id: str, reason: Reason) -> bool:
    """Strip a call of all that was measured, and retract its alert. False if there is no such call.

    A live call is left for its own node to end, which is when its retraction goes out.
    """
    row = find_call(connection, call_id)
    if row and reason is Reason.CONSENT_WITHDRAWN:
        outbox.redact(connection, row.key)
    if row is None or row.annulled:
        return row is not None
    result = result_of(row).unassessed(reason)
    update_call(connection, row, annulled=reason, hang_up=True, **result_columns(result))
    if row.ended_at is not None and row.alert_stands:
        update_call(connection, row, alert_stands=False, sequence=row.sequence + 1)
        add_event(connection, row, EventType.ALERT_RETRACTED, row.sequence + 1, result)
    return True


def hang_up(connection: Connection, key: str) -> bool:
    """Ask a live call's node to end it as usual. False if there is no such call."""
    return bool(connection.execute(update(calls).where(calls.c.key == key).values(hang_up=True)).rowcount)


def erase_caller(connection: Connection, caller: str) -> int:
    """Remove everything about a caller, and say how many calls went."""
    connection.execute(delete(announcements).where(announcements.c.caller == caller))
    connection.execute(delete(invitations).where(invitations.c.caller == caller))
    connection.execute(update(audit).where(audit.c.caller == caller).values(caller=None))
    rows = connection.execute(select(calls).where(calls.c.caller == caller)).all()
    for row in rows:
        _erase(connection, row)
    return len(rows)


def erase_call(connection: Connection, call_id: str) -> int:
    """Remove one call, such as one that has no caller id to find it by, and say how many went."""
    if (row := find_call(connection, call_id)) is None:
        return 0
    if row.caller and connection.scalar(select(func.count()).where(calls.c.caller == row.caller)) == 1:
        connection.execute(update(audit).where(audit.c.caller == row.caller).values(caller=None))
    _erase(connection, row)
    return 1


def _erase(connection: Connection, row: CallRow) -> None:
    connection.execute(delete(invitations).where(invitations.c.call_id == row.call_id))
    bare = result_of(row).unassessed(Reason.ERASED).model_copy(update={"caller": None, "reference": None})
    owing = connection.scalars(delete(events).where(events.c.call_key == row.key).returning(events.c.owed_by)).all()
    if row.ended_at is None:
        forgotten = {"caller": None, "reference": None, "alert_stands": False}
        update_call(connection, row, annulled=Reason.ERASED, hang_up=True, **forgotten, **result_columns(bare))
        return
    if any(owing):
        # Subscribers may have seen the call start, and must not wait for ever for its end.
        add_event(connection, row, EventType.ENDED, row.sequence + 1, bare)
    connection.execute(delete(calls).where(calls.c.key == row.key))

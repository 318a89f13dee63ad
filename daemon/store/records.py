"""Calls as staff see them: listed, searched, and gathered by caller."""

import json
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Select, func, select, tuple_

from ...pipelines.screening.results import CallerAggregate, Outcome, Published, Result
from ..messages import PROBE_ROUTE
from .results import CallRow, with_aggregate
from .schema import calls, decisions

# The daemon's self-test is nobody's call.
SHOWN = calls.c.route != PROBE_ROUTE
MOST_LIVE, MOST_FOUND, MOST_OF_A_CALLER = 48, 50, 200

Cursor = Annotated[str, Field(pattern=r"^[0-9]{1,12}\.[0-9]{1,20}_[0-9a-z]{1,64}$")]


class Status(StrEnum):
    """What staff made of an alert. `confirmed` and `ruled_out` record a later diagnosis."""

    NEW = "new"
    ACKNOWLEDGED = "acknowledged"
    DISMISSED = "dismissed"
    CONFIRMED = "confirmed"
    RULED_OUT = "ruled_out"


class CallState(Result, frozen=True):
    live: bool
    """While it is, this is the result so far."""


class CallRecord(CallState, frozen=True):
    route: str
    started_at: AwareDatetime
    ended_at: AwareDatetime | None
    status: Status | None
    """Null unless an alert stands."""


class CallFilter(BaseModel, extra="forbid", use_attribute_docstrings=True):
    outcome: Outcome | None = None
    since: AwareDatetime | None = None
    """Calls that began at or after this time."""
    until: AwareDatetime | None = None
    """Calls that began before this time."""


class CallPage(Published, frozen=True):
    calls: list[CallRecord]
    """Newest first."""
    next: str | None
    """Pass as `before` for older calls. Null at the end."""


class LiveCalls(Published, frozen=True):
    calls: list[CallRecord]
    """Oldest first. When there are too many to list, those with alerts are kept, then the newest."""
    total: int


class Found(Published, frozen=True):
    """The two lists stay apart, since one patient's id may be part of another's reference."""

    of_patient: list[CallRecord]
    """The latest calls of the patient whose id is exactly the text."""
    by_reference: list[CallRecord]
    """The latest calls whose reference holds the text, or whose call id is the text."""


class CallerHistory(Published, frozen=True):
    caller: str
    calls: list[CallRecord]
    """The latest, newest first."""
    total: int
    aggregate: CallerAggregate | None
    """Over the calls that had the same model as the latest."""


def records(*conditions: ColumnElement[bool]) -> Select[Any, Any]:
    return select(calls, decisions.c.status).outerjoin(decisions).where(SHOWN, *conditions)


def record_of(row: CallRow) -> CallRecord:
    status = (row.status or Status.NEW) if row.outcome == Outcome.REVIEW else None
    times = {"started_at": row.started_at, "ended_at": row.ended_at, "live": row.ended_at is None}
    return CallRecord(**json.loads(row.result), **times, route=row.route, status=status)


def find_record(connection: Connection, call_id: str) -> CallRecord | None:
    row = connection.execute(records(calls.c.call_id == call_id)).first()
    return with_aggregate(connection, record_of(row)) if row else None


def page(connection: Connection, wanted: CallFilter, before: str | None, limit: int) -> CallPage:
    """Ended calls."""
    conditions = [calls.c.ended_at.is_not(None), *_conditions(wanted)]
    if before:
        started_at, key = before.split("_")
        conditions.append(tuple_(calls.c.started_at, calls.c.key) < (float(started_at), key))
    rows = _newest(connection, limit + 1, *conditions)
    following = f"{rows[limit - 1].started_at!r}_{rows[limit - 1].key}" if len(rows) > limit else None
    return CallPage(calls=[*map(record_of, rows[:limit])], next=following)


def live(connection: Connection) -> LiveCalls:
    is_live = calls.c.ended_at.is_(None)
    query = records(is_live).order_by(calls.c.outcome != Outcome.REVIEW, calls.c.started_at.desc()).limit(MOST_LIVE)
    rows = sorted(connection.execute(query), key=lambda row: row.started_at)
    return LiveCalls(calls=[*map(record_of, rows)], total=count(connection, is_live))


def search(connection: Connection, text: str, caller: str) -> Found:
    """`caller` is the pseudonym that the text would have as a patient's id."""
    with_that_id = connection.execute(records(calls.c.call_id == text)).all()
    referring = _newest(connection, MOST_FOUND, calls.c.reference.icontains(text, autoescape=True))
    return Found(
        of_patient=[*map(record_of, _newest(connection, MOST_FOUND, calls.c.caller == caller))],
        by_reference=[record_of(row) for row in {row.key: row for row in (*with_that_id, *referring)}.values()],
    )


def history(connection: Connection, caller: str) -> CallerHistory | None:
    latest = [*map(record_of, _newest(connection, MOST_OF_A_CALLER, calls.c.caller == caller))]
    if not latest:
        return None
    own_voice = next((call for call in latest if not call.synthetic), latest[0])
    total, aggregate = count(connection, calls.c.caller == caller), with_aggregate(connection, own_voice).aggregate
    return CallerHistory(caller=caller, calls=latest, total=total, aggregate=aggregate)


def count(connection: Connection, condition: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(calls).where(SHOWN, condition)).scalar_one()


def _newest(connection: Connection, limit: int, *conditions: ColumnElement[bool]) -> list[CallRow]:
    return list(
        connection.execute(records(*conditions).order_by(calls.c.started_at.desc(), calls.c.key.desc()).limit(limit))
    )


def _conditions(wanted: CallFilter) -> list[ColumnElement[bool]]:
    conditions = [calls.c.outcome == wanted.outcome] if wanted.outcome else []
    if wanted.since:
        conditions.append(calls.c.started_at >= wanted.since.timestamp())
    if wanted.until:
        conditions.append(calls.c.started_at < wanted.until.timestamp())
    return conditions

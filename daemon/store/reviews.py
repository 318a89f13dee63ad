"""Reviews, and what staff decide about calls.

A caller's open review is simply their standing alerts that nobody has closed. So a repeat alert joins it, and a
retracted or erased one leaves it, with nothing to keep in step.
"""

import time
import uuid
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from pydantic import AwareDatetime
from sqlalchemy import ColumnElement, Connection, Select, String, cast, delete, func, insert, select

from ...pipelines.screening.results import Outcome, Published, Reason
from . import annulment, audit
from .audit import Action, Subject
from .records import SHOWN, CallRecord, Status, record_of, records
from .results import CallRow, find_call
from .schema import calls, decisions

ALERTS = calls.outerjoin(decisions)
STANDS = (calls.c.outcome == Outcome.REVIEW) & SHOWN
# A call with no caller id is a person of its own, and so are the practice calls filed under a patient's id.
PERSON = func.coalesce(calls.c.caller + cast(calls.c.synthetic, String), calls.c.key)
REVIEW = func.coalesce(decisions.c.review, PERSON)
IS_OPEN = decisions.c.review.is_(None)


class VoidCause(StrEnum):
    SOMEONE_ELSE_SPOKE = "someone_else_spoke"
    ALREADY_DIAGNOSED = "already_diagnosed"
    WRONG_PATIENT = "wrong_patient"
    OTHER = "other"


class Voiding(Published, frozen=True):
    cause: VoidCause
    actor: str
    time: AwareDatetime


class Review(Published, frozen=True):
    """One caller's alerts, from the first until staff close the review."""

    status: Status
    """An acknowledged review is `new` again when another alert joins it."""
    alerts: int
    first_alert_at: AwareDatetime
    latest: CallRecord
    decided_by: str | None
    decided_at: AwareDatetime | None


class ReviewPage(Published, frozen=True):
    reviews: list[Review]
    """New ones first, then acknowledged, then closed; within each, the newest alert first."""
    total: int


def page(connection: Connection, *, is_open: bool | None, offset: int, limit: int) -> ReviewPage:
    wanted = [] if is_open is None else [IS_OPEN if is_open else ~IS_OPEN]
    return ReviewPage(reviews=_reviews(connection, wanted, offset, limit), total=_count(connection, *wanted))


def count_new(connection: Connection) -> int:
    return _count(connection, decisions.c.status.is_(None))


def review_of(connection: Connection, call_id: str) -> Review | None:
    alert = _alert(connection, call_id)
    return next(iter(_reviews(connection, [alert.review == REVIEW], 0, 1)), None) if alert else None


def decide(connection: Connection, actor: str, call_id: str, status: Status) -> Review | None:
    """Decide the review that a call's alert is in. None if no alert stands. Acknowledging reopens a closed review.

    Alerts that joined an open review after this call are left new: whoever decided may not have seen them.
    """
    if (alert := _alert(connection, call_id)) is None:
        return None
    seen = ~IS_OPEN | (calls.c.started_at <= alert.started_at)
    keys = connection.scalars(select(calls.c.key).select_from(ALERTS).where(STANDS, alert.review == REVIEW, seen)).all()
    _keep(connection, actor, keys, status=status, review=None if status is Status.ACKNOWLEDGED else uuid.uuid4().hex)
    audit.record(connection, actor, Action.DECIDED, Subject(call_id), status)
    return review_of(connection, call_id)


def void(connection: Connection, actor: str, call_id: str, cause: VoidCause) -> bool:
    """False if there is no such call. One that was taken back before stays as it is."""
    row = find_call(connection, call_id)
    if row and not row.annulled:
        annulment.annul(connection, call_id, Reason.VOIDED)
        _keep(connection, actor, [row.key], status=Reason.VOIDED, cause=cause)
        audit.record(connection, actor, Action.VOIDED, Subject(call_id), cause)
    return row is not None


def voiding_of(connection: Connection, call_id: str) -> Voiding | None:
    query = select(decisions).join(calls).where(calls.c.call_id == call_id, decisions.c.cause.is_not(None))
    row = connection.execute(query).mappings().first()
    return Voiding.model_validate(dict(row)) if row else None


def _count(connection: Connection, *wanted: ColumnElement[bool]) -> int:
    query = select(func.count(REVIEW.distinct())).select_from(ALERTS).where(STANDS, *wanted)
    return connection.execute(query).scalar_one()


def _keep(connection: Connection, actor: str, keys: Sequence[str], **decision: str | None) -> None:
    connection.execute(delete(decisions).where(decisions.c.call_key.in_(keys)))
    connection.execute(
        insert(decisions), [{"call_key": key, "actor": actor, "time": time.time(), **decision} for key in keys]
    )


def _alert(connection: Connection, call_id: str) -> CallRow | None:
    query = select(REVIEW.label("review"), calls.c.started_at).select_from(ALERTS)
    return connection.execute(query.where(STANDS, calls.c.call_id == call_id)).first()


def _reviews(connection: Connection, wanted: Sequence[ColumnElement[bool]], offset: int, limit: int) -> list[Review]:
    alerts = _ranked_alerts(wanted).subquery()
    order = (alerts.c.is_closed, alerts.c.decided == alerts.c.alerts, alerts.c.started_at.desc(), alerts.c.key)
    chosen = connection.execute(
        select(alerts).where(alerts.c.rank == 1).order_by(*order).offset(offset).limit(limit)
    ).all()
    latest = {row.key: row for row in connection.execute(records(calls.c.key.in_([each.key for each in chosen])))}
    return [_review(each, record_of(latest[each.key])) for each in chosen if each.key in latest]


def _ranked_alerts(wanted: Sequence[ColumnElement[bool]]) -> Select[*tuple[Any, ...]]:
    return (
        select(
            calls.c.key,
            calls.c.started_at,
            decisions.c.status,
            decisions.c.actor,
            decisions.c.time,
            (~IS_OPEN).label("is_closed"),
            func.row_number().over(partition_by=REVIEW, order_by=calls.c.started_at.desc()).label("rank"),
            func.count().over(partition_by=REVIEW).label("alerts"),
            func.count(decisions.c.status).over(partition_by=REVIEW).label("decided"),
            func.min(calls.c.started_at).over(partition_by=REVIEW).label("first_alert_at"),
        )
        .select_from(ALERTS)
        .where(STANDS, *wanted)
    )


def _review(row: CallRow, latest: CallRecord) -> Review:
    is_decided = row.decided == row.alerts
    return Review(
        status=row.status if is_decided else Status.NEW,
        alerts=row.alerts,
        first_alert_at=row.first_alert_at,
        latest=latest,
        decided_by=row.actor if is_decided else None,
        decided_at=row.time if is_decided else None,
    )

"""Who viewed, changed or erased what. No entry holds a patient's id, or anything typed into a search."""

import time
from enum import StrEnum
from typing import NamedTuple

from pydantic import AwareDatetime
from sqlalchemy import ColumnElement, Connection, insert, null, select

from ...pipelines.screening.results import Published
from .schema import audit, calls

# A page that refreshes itself makes one entry in this long, not one for each refresh.
REPEAT_SECONDS = 600


class Action(StrEnum):
    VIEWED_LIVE = "viewed_live_calls"
    VIEWED_LIST = "viewed_calls"
    VIEWED_REVIEWS = "viewed_reviews"
    VIEWED_CALL = "viewed_call"
    VIEWED_CALLER = "viewed_caller"
    VIEWED_LINKS = "viewed_links"
    VIEWED_AUDIT = "viewed_audit_log"
    READ_EVENTS = "read_events"
    SEARCHED = "searched"
    EXPORTED = "exported"
    DECIDED = "decided"
    VOIDED = "voided"
    WITHDREW_CONSENT = "withdrew_consent"
    UPLOADED = "uploaded"
    LINK_MADE = "made_link"
    LINK_CANCELLED = "cancelled_link"
    ERASED = "erased"
    EXPIRED = "removed_old_calls"
    TOKEN_MADE = "made_token"  # noqa: S105
    TOKEN_REVOKED = "revoked_token"  # noqa: S105


class Subject(NamedTuple):
    call_id: str | None = None
    caller: str | None = None


NOBODY = Subject()


class AuditEntry(Published, frozen=True):
    id: int
    time: AwareDatetime
    actor: str
    """The name of the token that was used."""
    action: Action
    call_id: str | None
    """Null once the call has been erased or has passed the retention period. So is `caller`."""
    caller: str | None
    detail: str | None


class AuditPage(Published, frozen=True):
    entries: list[AuditEntry]
    """Newest first."""
    next: int | None
    """Pass as `before` for older entries. Null at the end."""


def record(
    connection: Connection, actor: str, action: Action, subject: Subject = NOBODY, detail: str | None = None
) -> None:
    connection.execute(
        insert(audit).values(time=time.time(), actor=actor, action=action, detail=detail, **_about(subject))
    )


def counted(number_of_calls: int) -> str:
    return f"{number_of_calls} call{'' if number_of_calls == 1 else 's'}"


def is_repeat(connection: Connection, actor: str, action: Action, subject: Subject) -> bool:
    same_subject = [audit.c[name].is_not_distinct_from(value) for name, value in _about(subject).items()]
    recent = (audit.c.time > time.time() - REPEAT_SECONDS, audit.c.actor == actor, audit.c.action == action)
    return connection.scalar(select(audit.c.id).where(*recent, *same_subject).limit(1)) is not None


def page(connection: Connection, before: int | None, limit: int) -> AuditPage:
    query = select(audit, calls.c.call_id).outerjoin(calls).order_by(audit.c.id.desc()).limit(limit + 1)
    rows = connection.execute(query if before is None else query.where(audit.c.id < before)).mappings()
    entries = [AuditEntry.model_validate(dict(row)) for row in rows]
    return AuditPage(entries=entries[:limit], next=entries[limit - 1].id if len(entries) > limit else None)


def _about(subject: Subject) -> dict[str, ColumnElement[str] | ColumnElement[None]]:
    """Looked up among the calls, so that an entry which races an erasure names nobody."""
    key = select(calls.c.key).where(calls.c.call_id == subject.call_id).scalar_subquery()
    caller = select(calls.c.caller).where(calls.c.caller == subject.caller).limit(1).scalar_subquery()
    return {"call_key": key if subject.call_id else null(), "caller": caller if subject.caller else null()}

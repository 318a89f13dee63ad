"""Single-use links to the guided test. The store holds only their hashes."""

import time
import uuid

from pydantic import AwareDatetime, BaseModel
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from ...pipelines.screening.results import Published
from ..messages import Identity
from . import audit, ledger
from .audit import Action, Subject
from .results import CallRow
from .schema import invitations
from .tokens import digest, new_secret

MOST_LISTED = 200


class Capture(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The processing that the patient's browser said was on, having been asked for none. Null if it did not say."""

    auto_gain_control: bool | None = None
    noise_suppression: bool | None = None
    echo_cancellation: bool | None = None


class Invitation(Published, frozen=True):
    id: str
    caller: str | None
    reference: str | None
    made_by: str
    expires_at: AwareDatetime


class IssuedInvitation(Invitation, frozen=True):
    path: str
    """Put after the daemon's address, this is the patient's link. Shown this once."""


class Invitations(Published, frozen=True):
    invitations: list[Invitation]
    """Those that can still be used, newest first."""


def issue(connection: Connection, actor: str, identity: Identity, seconds: float) -> IssuedInvitation:
    secret = new_secret()
    about = {"caller": identity.caller, "identity": identity.model_dump_json(), "actor": actor}
    values = {"id": uuid.uuid4().hex, "digest": digest(secret), "expires_at": time.time() + seconds, **about}
    row = connection.execute(insert(invitations).values(values).returning(invitations)).one()
    audit.record(connection, actor, Action.LINK_MADE, Subject(caller=identity.caller))
    # In the fragment, which a browser sends to no server and no proxy logs.
    return IssuedInvitation(path=f"/test#{secret}", **vars(_invitation(row)))


def waiting(connection: Connection) -> Invitations:
    query = select(invitations).where(_can_be_used()).order_by(invitations.c.expires_at.desc()).limit(MOST_LISTED)
    return Invitations(invitations=[*map(_invitation, connection.execute(query))])


def cancel(connection: Connection, actor: str, invitation_id: str) -> bool:
    """False if no such link is waiting."""
    removal = delete(invitations).where(invitations.c.id == invitation_id, _can_be_used())
    if row := connection.execute(removal.returning(invitations.c.caller)).first():
        audit.record(connection, actor, Action.LINK_CANCELLED, Subject(caller=row.caller))
    return row is not None


def is_usable(connection: Connection, secret: str) -> bool:
    return connection.scalar(select(invitations.c.id).where(_opened_by(secret))) is not None


def use(connection: Connection, secret: str, capture: Capture) -> str | None:
    """Use the link up and announce its call. The call's id, or None if the link is no good."""
    call_id = str(uuid.uuid4())
    taking = update(invitations).where(_opened_by(secret)).values(call_id=call_id, capture=capture.model_dump_json())
    if (identity := connection.scalar(taking.returning(invitations.c.identity))) is None:
        return None
    ledger.announce(connection, call_id, Identity.model_validate_json(identity))
    return call_id


def give_back(connection: Connection, call_id: str) -> None:
    """For a call that never carried any sound, so that the patient can try another network."""
    connection.execute(update(invitations).where(invitations.c.call_id == call_id).values(call_id=None, capture=None))


def capture_of(connection: Connection, call_id: str) -> Capture | None:
    kept = connection.scalar(select(invitations.c.capture).where(invitations.c.call_id == call_id))
    return Capture.model_validate_json(kept) if kept else None


def _can_be_used() -> ColumnElement[bool]:
    return invitations.c.call_id.is_(None) & (invitations.c.expires_at > time.time())


def _opened_by(secret: str) -> ColumnElement[bool]:
    return (invitations.c.digest == digest(secret)) & _can_be_used()


def _invitation(row: CallRow) -> Invitation:
    reference = Identity.model_validate_json(row.identity).reference
    return Invitation(id=row.id, caller=row.caller, reference=reference, made_by=row.actor, expires_at=row.expires_at)

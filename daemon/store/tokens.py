"""Named tokens. The store holds only their hashes."""

import hashlib
import secrets
import time
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection, delete, insert, select

from ...models.errors import InputError
from ...pipelines.screening.results import Published
from . import audit
from .schema import tokens

# The audit log's names for the token in the settings, the `tokens` command, and the daemon itself.
BUILT_IN_ADMIN, COMMAND_LINE, RETENTION = "admin", "command line", "retention period"
MOST_TOKENS = 1000


class Holder(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    name: Annotated[str, Field(pattern=r"^\w([\w .@'-]{0,62}[\w.])?$")]
    """The person or system that holds the token, as the audit log will call them."""
    role: Literal["ingest", "clinician", "admin"]


class Token(Holder, frozen=True):
    created_at: AwareDatetime


class IssuedToken(Holder, frozen=True):
    token: str
    """Shown this once."""


class Tokens(Published, frozen=True):
    tokens: list[Token]


def new_secret() -> str:
    """Hex, which survives a URL, a shell and a PBX's configuration file."""
    return secrets.token_hex(24)


def digest(secret: str) -> str:
    """A secret of 192 random bits needs no salt or stretching."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(connection: Connection, actor: str, holder: Holder) -> IssuedToken:
    names = [name.casefold() for name in connection.scalars(select(tokens.c.name))]
    if holder.name.casefold() in {BUILT_IN_ADMIN, COMMAND_LINE, RETENTION, *names}:
        raise InputError("That name is taken. Choose another, or revoke the token that has it.")
    if len(names) >= MOST_TOKENS:
        raise InputError(f"There are {MOST_TOKENS} tokens already. Revoke one first.")
    secret = new_secret()
    connection.execute(insert(tokens).values(**vars(holder), digest=digest(secret), created_at=time.time()))
    audit.record(connection, actor, audit.Action.TOKEN_MADE, detail=f"{holder.name} ({holder.role})")
    return IssuedToken(token=secret, **vars(holder))


def revoke(connection: Connection, actor: str, name: str) -> bool:
    """False if no token has that name."""
    if existed := bool(connection.execute(delete(tokens).where(tokens.c.name == name)).rowcount):
        audit.record(connection, actor, audit.Action.TOKEN_REVOKED, detail=name)
    return existed


def holder_of(connection: Connection, secret: str) -> Holder | None:
    row = connection.execute(select(tokens.c.name, tokens.c.role).where(tokens.c.digest == digest(secret))).first()
    return Holder(name=row.name, role=row.role) if row else None


def listed(connection: Connection) -> Tokens:
    rows = connection.execute(select(tokens.c.name, tokens.c.role, tokens.c.created_at).order_by(tokens.c.name))
    return Tokens(tokens=[Token(**row) for row in rows.mappings()])

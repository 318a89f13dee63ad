"""The stored calls that a site is calibrated on."""

import asyncio
from contextlib import closing
from typing import NamedTuple

from sqlalchemy import URL, Connection, select

from ...models.errors import InputError
from ...pipelines.screening.results import Reason, Result
from .database import Database, StoreUnavailableError
from .records import Status
from .results import result_of
from .reviews import ALERTS, PERSON, VoidCause
from .schema import calls, decisions

DIAGNOSED = (
    (decisions.c.status == Status.CONFIRMED)
    | (decisions.c.cause == VoidCause.ALREADY_DIAGNOSED)
    | calls.c.result.contains(f'"reason":"{Reason.KNOWN_DIAGNOSIS}"', autoescape=True)
)


class Controls(NamedTuple):
    results: list[Result]
    diagnosed: int
    """Callers with scored calls who were left out, since some call of theirs records Parkinson's."""
    site: str | None
    """Of the newest call."""


def stored_controls(database_url: str | URL, model_id: str) -> Controls:
    with closing(Database(database_url)) as database:
        try:
            return asyncio.run(database.read(controls, model_id))
        except StoreUnavailableError as error:
            raise InputError(f"Cannot read the store: {error}") from error


def controls(connection: Connection, model_id: str) -> Controls:
    patients = set(connection.scalars(select(PERSON).select_from(ALERTS).where(DIAGNOSED)))
    query = select(PERSON.label("person"), calls.c.site, calls.c.result).order_by(calls.c.started_at)
    ended = query.where(calls.c.model_id == model_id, calls.c.ended_at.is_not(None), ~calls.c.synthetic)
    rows = connection.execute(ended).all()
    return Controls(
        [result_of(row) for row in rows if row.person not in patients],
        len({row.person for row in rows if row.person in patients and result_of(row).score is not None}),
        rows[-1].site if rows else None,
    )

"""The stored calls that a site is calibrated on."""

import asyncio
from contextlib import closing

from sqlalchemy import URL, Connection, select

from ...models.errors import InputError
from ...pipelines.screening.results import Result
from .database import Database, StoreUnavailableError
from .schema import calls


def ended_results(database_url: str | URL, model_id: str) -> list[Result]:
    def read(connection: Connection) -> list[Result]:
        query = select(calls.c.result).where(calls.c.model_id == model_id, calls.c.ended_at.is_not(None))
        return list(map(Result.model_validate_json, connection.scalars(query)))

    with closing(Database(database_url)) as database:
        try:
            return asyncio.run(database.read(read))
        except StoreUnavailableError as error:
            raise InputError(f"Cannot read the store: {error}") from error

"""Runs transactions off the event loop, on SQLite or PostgreSQL."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from ...config.addresses import is_loopback
from ...models.errors import InputError

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

LOCK_WAIT_SECONDS = 5
READERS = 2
SQLITE_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON")
# Writers take turns on both engines. Cursors then commit in order, and a read-then-write needs no row locks.
TAKE_TURN = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(8750)"}


class StoreUnavailableError(Exception):
    """The database is full, locked or out of reach."""


class Database:
    def __init__(self, url: str | URL) -> None:
        self._engine = _create_engine(url)
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._readers = ThreadPoolExecutor(READERS, "store-reader")
        self._failed_at, self._failure = 0.0, ""

    async def write(
        self,
        work: Callable[Concatenate[Connection, Arguments], Answer],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Answer:
        def in_turn(connection: Connection) -> Answer:
            connection.exec_driver_sql(TAKE_TURN[connection.dialect.name])
            return work(connection, *args, **kwargs)

        return await self._run(self._writer, in_turn)

    async def read(
        self,
        work: Callable[Concatenate[Connection, Arguments], Answer],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Answer:
        return await self._run(self._readers, lambda connection: work(connection, *args, **kwargs))

    async def migrate(self) -> None:
        try:
            await self.write(_upgrade)
        except CommandError as error:
            raise InputError(f"The store was written by a later version of voxscreen: {error}") from error
        except StoreUnavailableError as error:
            raise InputError(f"Cannot open the store: {error}") from error

    async def scrub(self) -> None:
        """Overwrite what SQLite's write-ahead log still holds of deleted rows."""
        if self._engine.dialect.name == "sqlite":
            await self._run(self._writer, lambda link: link.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all())

    def close(self) -> None:
        self._writer.shutdown(cancel_futures=True)
        self._readers.shutdown(cancel_futures=True)
        self._engine.dispose()

    async def _run(self, threads: ThreadPoolExecutor, work: Callable[[Connection], Answer]) -> Answer:
        queued_at = time.monotonic()

        def transact() -> Answer:
            # Or each write that queued behind a lock would sit out a wait of its own, one after the other.
            if threads is self._writer and queued_at < self._failed_at:
                raise StoreUnavailableError(self._failure)
            try:
                with self._engine.begin() as connection:
                    return work(connection)
            except DBAPIError as error:
                failure = str(error.orig).partition("\n")[0]  # the rest may quote a row
                if isinstance(error, OperationalError):
                    self._failed_at, self._failure = time.monotonic(), failure
                raise StoreUnavailableError(failure) from None

        return await asyncio.get_running_loop().run_in_executor(threads, transact)


def _create_engine(address: str | URL) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in TAKE_TURN:
        raise InputError("database_url must look like postgresql://user:password@host/database.")
    return _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)


def _sqlite(url: URL) -> Engine:
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": LOCK_WAIT_SECONDS})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(url: URL) -> Engine:
    # A node that freezes during its turn must not hold up the others.
    limits = f"-c lock_timeout={LOCK_WAIT_SECONDS}s -c idle_in_transaction_session_timeout={2 * LOCK_WAIT_SECONDS}s"
    options = {"connect_timeout": LOCK_WAIT_SECONDS, "tcp_user_timeout": 2000 * LOCK_WAIT_SECONDS, "options": limits}
    url = url.set(drivername="postgresql+psycopg").update_query_dict(_tls_options(url))
    try:
        return create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args=options)
    except ImportError as error:
        raise InputError("PostgreSQL needs voxscreen's `postgres` extra.") from error


def _tls_options(url: URL) -> dict[str, str]:
    """Left to itself, libpq checks no certificate and falls back to plain text."""
    named = url.normalized_query.get("host") or [url.host or os.environ.get("PGHOST") or "localhost"]
    is_local = all(host.startswith("/") or is_loopback(host) for host in named)
    return {} if is_local or "sslmode" in url.query else {"sslmode": "verify-full"}


def _upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")

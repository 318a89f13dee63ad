"""The rare moments of sharing a store, which real processes cannot be made to hit on cue."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest
from sqlalchemy import event, update
from sqlalchemy.exc import OperationalError

from tests.support.postgres import Postgres
from tests.support.stores import MODEL, add_call, empty_store, owed_ending, started_supervisor
from voxscreen.config.settings import Settings
from voxscreen.daemon.messages import Admit, CallRefusedError, Identity
from voxscreen.daemon.store import annulment, leases, outbox
from voxscreen.daemon.store import database as store
from voxscreen.daemon.store.database import Database, StoreUnavailableError
from voxscreen.daemon.store.schema import nodes
from voxscreen.models.errors import InputError
from voxscreen.pipelines.screening.results import Reason, Result

LEASE = 600


async def with_a_live_call_on_n(database):
    await database.write(leases.take_up, "n", LEASE)
    await database.write(add_call, "no_flag", live=True, sent=False)


def let_leases_run_out(connection, *conditions):
    connection.execute(update(nodes).where(*conditions).values(lease_until=0))


@pytest.mark.parametrize("first_back", [leases.take_up, leases.renew])
async def test_the_first_node_back_after_an_outage_gives_the_others_time_but_only_once(tmp_path, first_back):
    async with empty_store(tmp_path) as database:
        await database.write(leases.take_up, "other", LEASE)
        await with_a_live_call_on_n(database)
        await database.write(let_leases_run_out)
        assert await database.write(first_back, "other", LEASE) == []
        await database.write(let_leases_run_out, nodes.c.name == "n")
        (ending,) = await database.write(leases.renew, "other", LEASE)
        assert ending.result.reason == "interrupted"
        assert [each.id.partition(".")[2] for each in await database.read(outbox.owed, "other", 9)] == [
            "started",
            "ended",
        ]


async def test_a_retraction_follows_the_alert_that_another_node_took_over(tmp_path):
    async with empty_store(tmp_path) as database:
        call_id = await database.write(add_call, sent=False)
        await database.write(leases.take_up, "other", LEASE)
        await database.write(leases.take_up, "n", LEASE)

        await database.write(annulment.annul, call_id, Reason.VOIDED)

        owed = await database.read(outbox.owed, "other", 9)
        assert [each.id.partition(".")[2] for each in owed] == ["started", "raised", "ended", "retracted"]


async def test_a_name_is_refused_while_its_lease_is_renewed_and_taken_up_once_it_is_not(monkeypatch):
    async def start_while(meanwhile, *arguments):
        monkeypatch.setattr(asyncio, "sleep", lambda _: database.write(meanwhile, *arguments, LEASE))
        await started_supervisor(database, Settings(database_url=postgres.url, lease_seconds=LEASE))

    with Postgres() as postgres, closing(Database(postgres.url)) as database:
        await database.migrate()
        await with_a_live_call_on_n(database)

        with pytest.raises(InputError, match="Another daemon"):
            await start_while(leases.renew, "n")
        assert len(await database.read(outbox.owed, "n", 9)) == 1

        await database.write(let_leases_run_out)
        await start_while(leases.take_up, "other")  # which extends the dead node's lease, but is no sign of life
        assert (await owed_ending(database))["reason"] == "interrupted"


async def test_a_machine_whose_clock_runs_ahead_ends_no_other_nodes_call(monkeypatch):
    with Postgres() as postgres, closing(Database(postgres.url)) as database:
        await database.migrate()
        await with_a_live_call_on_n(database)
        ahead = time.time() + 10 * LEASE
        monkeypatch.setattr(time, "time", lambda: ahead)
        await database.write(leases.take_up, "ahead", LEASE)
        ahead += LEASE * 0.6
        assert await database.write(leases.renew, "ahead", LEASE) == []


async def test_a_call_that_was_stored_but_refused_because_the_answer_was_lost_still_ends(tmp_path):
    async with empty_store(tmp_path) as database:
        supervisor = await started_supervisor(database, Settings(lease_seconds=1))

        @event.listens_for(database._engine, "commit", once=True)  # noqa: SLF001
        def lose_the_answer(connection):
            connection.connection.commit()
            raise OperationalError(None, None, OSError("the connection was lost"))

        blank = Result(call_id="c", outcome="not_assessable", reason="no_audio", threshold=2, **MODEL)
        with pytest.raises(CallRefusedError):
            await supervisor.admit(Admit("websocket", Identity(), blank, needs_announcement=False))
        running = asyncio.create_task(supervisor.run())
        assert (await owed_ending(database))["reason"] == "interrupted"
        running.cancel()


async def test_writes_that_queued_behind_a_lock_fail_with_the_first(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LOCK_WAIT_SECONDS", 1)
    async with empty_store(tmp_path) as database:
        attempts = []
        event.listen(database._engine, "begin", attempts.append)  # noqa: SLF001
        with closing(sqlite3.connect(tmp_path / "store.db")) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            failures = await asyncio.gather(*(database.write(add_call) for _ in range(5)), return_exceptions=True)
        assert [type(failure) for failure in failures] == [StoreUnavailableError] * 5
        assert len(attempts) == 1
        assert await database.write(add_call)


@pytest.mark.parametrize(
    ("address", "mode"),
    [
        ("db.example/calls", "verify-full"),
        ("/calls?host=db.example", "verify-full"),
        ("db.example/calls?sslmode=disable", "disable"),
        ("127.0.0.1/calls", None),
        ("/calls?host=/run/postgresql", None),
    ],
)
def test_postgresql_beyond_loopback_must_prove_its_name_unless_the_address_says_otherwise(address, mode):
    with closing(Database(f"postgresql://{address}")) as database:  # it connects only when used
        assert database._engine.url.query.get("sslmode") == mode  # noqa: SLF001

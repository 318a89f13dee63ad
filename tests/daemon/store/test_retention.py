"""What goes when a period ends or a caller is erased."""

import json
import math
import time

from sqlalchemy import select

from tests.support.stores import add_call
from voxscreen.config.console import Retention
from voxscreen.daemon.messages import Identity
from voxscreen.daemon.store import annulment, audit, invitations, outbox, retention, reviews
from voxscreen.daemon.store.audit import Action, Subject
from voxscreen.daemon.store.figures import DAY_SECONDS
from voxscreen.daemon.store.invitations import Capture
from voxscreen.daemon.store.records import Status
from voxscreen.daemon.store.schema import calls, metadata

MONTH = Retention(call_days=30, audit_days=90)


def invite(connection, caller, seconds=3600):
    identity = Identity(caller=caller, reference=f"reference of {caller}")
    return invitations.issue(connection, "someone", identity, seconds).path.partition("#")[2]


def fill_every_table(connection, caller, **call):
    call_id = invitations.use(connection, invite(connection, caller), Capture())
    add_call(connection, call_id=call_id, caller=caller, reference=f"reference of {caller}", **call)
    reviews.decide(connection, "someone", call_id, Status.CONFIRMED)
    audit.record(connection, "someone", Action.VIEWED_CALLER, Subject(caller=caller))
    invitations.use(connection, invite(connection, caller), Capture())
    invite(connection, caller)
    return call_id, connection.scalar(select(calls.c.key).where(calls.c.call_id == call_id))


def tables_holding(connection, *texts):
    contents = {name: repr(connection.execute(select(table)).all()) for name, table in metadata.tables.items()}
    return {name for name, content in contents.items() if any(text in content for text in texts)}


async def sweep(store, days_on, periods=MONTH):
    await retention.sweep(store, periods, time.time() + days_on * DAY_SECONDS)


async def test_erasing_covers_every_table(store):
    marks = ["the caller", *await store.write(fill_every_table, "the caller")]
    await store.write(fill_every_table, "a bystander")
    about_callers = set(metadata.tables) - {"store_facts", "nodes", "tokens"}
    assert await store.read(tables_holding, *marks) == about_callers

    await store.write(annulment.erase_caller, "the caller")
    await store.write(audit.record, "too late", Action.VIEWED_CALLER, Subject(marks[1], "the caller"))

    assert await store.read(tables_holding, *marks) == set()
    assert await store.read(tables_holding, "a bystander") == about_callers - {"decisions"}


async def test_unsent_events_give_way_to_a_bare_end_which_itself_expires(store):
    call_id, _ = await store.write(fill_every_table, "the caller", sent=False)

    await store.write(annulment.erase_caller, "the caller")
    await sweep(store, 31)

    (event,) = await store.read(outbox.owed, "n", 10)
    data = json.loads(event.body)["data"]
    assert (event.id.endswith("ended"), data["reason"], data["score"]) == (True, "erased", None)
    assert await store.read(tables_holding, "the caller") == set()
    await store.write(outbox.mark_delivered, [event.id])
    await sweep(store, 31)
    assert await store.read(tables_holding, call_id) == set()


async def test_old_calls_go_with_all_that_hangs_on_them(store, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    marks = [mark for _ in range(3) for mark in await store.write(fill_every_table, "the caller")]
    await sweep(store, 29)
    await sweep(store, 9999, Retention(call_days=math.inf, audit_days=math.inf))
    assert "calls" in await store.read(tables_holding, marks[0])

    await sweep(store, 31)

    assert await store.read(tables_holding, "the caller", *marks) == set()
    latest, *earlier = (await store.read(audit.page, None, 100)).entries
    assert (latest.action, latest.detail, bool(earlier)) == ("removed_old_calls", "3 calls", True)
    await sweep(store, 91)
    assert (await store.read(audit.page, None, 100)).entries == []


async def test_live_recent_and_undelivered_calls_stay(store):
    kept = [await store.write(add_call, **call) for call in ({}, {"at": 0, "live": True}, {"at": 0, "sent": False})]
    await store.write(add_call, at=0)

    await sweep(store, 0)

    assert await store.read(lambda link: set(link.scalars(select(calls.c.call_id)))) == set(kept)


async def test_the_last_cursor_outlives_the_newest_events(store):
    assert await store.read(outbox.last_cursor) == 0
    await store.write(add_call, at=0)
    await store.write(add_call, caller="the caller")
    cursor, _ = (await store.read(outbox.history, 0, 99))[-1]

    await store.write(annulment.erase_caller, "the caller")
    await sweep(store, 0)

    assert (await store.read(outbox.history, 0, 99), await store.read(outbox.last_cursor)) == ([], cursor)


async def test_expired_link_cannot_be_used(store):
    link = await store.write(invite, "the caller", seconds=-1)

    assert not await store.read(invitations.is_usable, link)
    assert await store.write(invitations.use, link, Capture()) is None
    assert (await store.read(invitations.waiting)).invitations == []

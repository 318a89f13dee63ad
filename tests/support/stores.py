"""Stores filled by the ledger's own steps, with no audio."""

import asyncio
import json
from contextlib import asynccontextmanager, closing

from sqlalchemy import update

from tests.support.calls import new_id
from tests.support.processes import PATIENCE_SECONDS
from voxscreen.daemon.messages import Admit, Identity, Progress
from voxscreen.daemon.mqtt.connection import BrokerAddress
from voxscreen.daemon.mqtt.publisher import Publisher
from voxscreen.daemon.store import ledger, outbox
from voxscreen.daemon.store.database import Database
from voxscreen.daemon.store.pseudonyms import Pseudonyms
from voxscreen.daemon.store.schema import calls, events
from voxscreen.daemon.supervisor import Supervisor
from voxscreen.pipelines.screening.results import Outcome, Result

MODEL = {"model": "m", "model_id": "m1", "calibration": "checkpoint", "calibration_id": "c1", "rule": "running"}


@asynccontextmanager
async def empty_store(folder):
    with closing(Database(f"sqlite:///{folder}/store.db")) as database:
        await database.migrate()
        yield database


async def started_supervisor(database, settings):
    """Of the node "n". Its publisher never runs, so its events stay in the outbox."""
    publisher = Publisher(BrokerAddress("127.0.0.1", 0), database, "s", "n")
    supervisor = Supervisor(settings, "n", database, Pseudonyms("key"), publisher)
    await supervisor.start()
    return supervisor


async def owed_ending(database):
    """The result in the first `ended` event to reach the outbox of "n"."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            for event in await database.read(outbox.owed, "n", 9):
                if event.id.endswith("ended"):
                    return json.loads(event.body)["data"]
            await asyncio.sleep(0.05)


def add_call(
    connection, outcome=Outcome.REVIEW, *, call_id=None, route="websocket", at=None, live=False, sent=True, **identity
):
    """Returns the call's id."""
    blank = Result(call_id=call_id or new_id(), outcome="not_assessable", reason="no_audio", threshold=2, **MODEL)
    admitted = ledger.admit(connection, Admit(route, Identity(**identity), blank, needs_announcement=False), "s", "n")
    result = blank.model_copy(update={"outcome": Outcome(outcome), "reason": None, "score": 3, **identity})
    progress, key = Progress(admitted.source, 2, result), admitted.source.key
    if outcome == Outcome.REVIEW:
        ledger.raise_alert(connection, progress)
    if not live:
        ledger.end_call(connection, progress)
    if at is not None:
        connection.execute(update(calls).where(calls.c.key == key).values(started_at=at))
    if sent:
        connection.execute(update(events).where(events.c.call_key == key).values(owed_by=None))
    return blank.call_id

"""Nothing is lost, whatever stops: the broker, the subscriber, the daemon, the store or the model."""

import asyncio
import signal
import sqlite3
import sys
from collections import Counter, defaultdict
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import aiohttp
import pytest

from tests.support.calls import new_id, open_stream, receive_until, stream_call
from tests.support.faults import (
    ALERTING,
    QUIET,
    await_readiness,
    finish,
    live_call,
    logged,
    once_each,
    refusal,
    tracebacks,
)
from tests.support.namespaces import unshared
from tests.support.processes import Daemon, Mosquitto, Subscriber, eventually, kinds

CALLS, AT_ONCE = 200, 10


class Callers:
    """Ring without a pause, and remember what the daemon told them."""

    def __init__(self, daemon):
        self.accepted, self.told = [], []
        self._daemon = daemon
        self._turns = asyncio.Semaphore(0)

    async def ring(self):
        while await self._turns.acquire():
            call_id = new_id()
            with suppress(aiohttp.ClientError, OSError):
                await self._place(call_id)
            if call_id not in self.accepted:
                await asyncio.sleep(0.1)
                self._turns.release()

    async def place(self, more):
        """Returns when they have been accepted, so the last are still live."""
        wanted = len(self.accepted) + more
        for _ in range(more):
            self._turns.release()
        await asyncio.to_thread(eventually, lambda: len(self.accepted) == wanted, "calls to be accepted", 280)

    async def _place(self, call_id):
        async with open_stream(self._daemon, call_id=call_id) as socket:
            async for message in socket:
                self.told.append(event := message.json())
                if event["type"].endswith("started"):
                    self.accepted.append(call_id)
                    await socket.send_bytes(ALERTING if len(self.accepted) % 2 else QUIET)
                    await socket.send_json({"type": "stop"})


async def ring_through_faults(daemon, broker, subscriber):
    """Also gives two calls that were surely live at a kill, the first with an alert that the broker never had."""
    callers = Callers(daemon)
    async with asyncio.TaskGroup() as tasks:
        lines = [tasks.create_task(callers.ring()) for _ in range(AT_ONCE)]
        for fault in (broker.stop, broker.start, subscriber.__exit__, broker.stop):
            await callers.place(25)
            await asyncio.to_thread(fault)
        async with live_call(daemon) as (alerted, socket), live_call(daemon) as (unheard, _):
            await socket.send_bytes(ALERTING)
            callers.told += await receive_until(socket, "raised")
            await callers.place(20)
            daemon.stop(signal.SIGKILL)
        await asyncio.to_thread(daemon.start)
        for fault in (broker.start, subscriber.__enter__, lambda: (daemon.stop(signal.SIGKILL), daemon.start())):
            await callers.place(20)
            await asyncio.to_thread(fault)
        await callers.place(CALLS - len(callers.accepted))
        await asyncio.to_thread(lambda: [daemon.result(call_id) for call_id in callers.accepted[-AT_ONCE:]])
        for line in lines:
            line.cancel()
    return callers, alerted, unheard


@pytest.mark.timeout(900)
async def test_every_call_and_alert_outlives_broker_outages_an_absent_subscriber_and_kills(tmp_path):
    with (
        Mosquitto(tmp_path) as broker,
        Subscriber(broker.port) as subscriber,
        Daemon(tmp_path, mqtt_url=broker.url) as daemon,
    ):
        callers, alerted, unheard = await ring_through_faults(daemon, broker, subscriber)
        eventually(lambda: not daemon.metric("voxscreen_live_calls"))
        stored = [event["id"] for event in daemon.request("GET", "/v1/events?limit=5000")[1]["events"]]
        eventually(lambda: set(stored) <= {event["id"] for event in subscriber.events()}, "the outbox to arrive")
    delivered, by_call = once_each(subscriber.events()), defaultdict(list)
    assert [event["id"] for event in delivered] == stored
    assert {event["id"] for event in once_each(callers.told)} <= set(stored)
    for event in delivered:
        by_call[event["subject"]].append(event)
    assert len(callers.accepted) == CALLS
    assert by_call.keys() >= set(callers.accepted)
    for events in by_call.values():
        alert = ["raised"] if events[-1]["data"]["outcome"] == "review" else []
        assert kinds(events) == ["started", *alert, "ended"]
        assert [event["sequence"] for event in events] == sorted({event["sequence"] for event in events})
    endings = {
        call_id: events[-1]["data"]["reason"] or events[-1]["data"]["outcome"] for call_id, events in by_call.items()
    }
    assert (endings[alerted], endings[unheard]) == ("review", "interrupted")
    assert set(endings.values()) == {"review", "no_flag", "interrupted"}
    assert not tracebacks(daemon)
    repeats = sum(kind != "scored" for kind in kinds(subscriber.events())) - len(delivered)
    print(dict(Counter(endings.values())), f"in {len(delivered)} events, with {repeats} repeats")  # noqa: T201


@contextmanager
def locked(daemon):
    with closing(sqlite3.connect(daemon.data_dir / "voxscreen.db", timeout=60)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full(daemon):
    """The daemon's own small disk, reached through its view of the files."""
    ballast = Path(f"/proc/{daemon.process.pid}/root{daemon.data_dir}/ballast")
    with pytest.raises(OSError, match="No space left"):
        ballast.write_bytes(bytes(9 << 20))
    try:
        yield
    finally:
        ballast.unlink()


@pytest.mark.parametrize(("fault", "cause"), [(locked, "database is locked"), (full, "disk is full")])
async def test_a_store_that_takes_no_writes_refuses_new_calls_and_loses_no_live_one(
    tmp_path, mosquitto, subscriber, fault, cause
):
    (disk := tmp_path / "data").mkdir()
    prefix = unshared("--mount", f"mount -t tmpfs -o size=8m tmpfs '{disk}'") if fault is full else ()
    with Daemon(tmp_path, prefix=prefix, mqtt_url=mosquitto.url, lease_seconds=3, limits__silence_seconds=3) as daemon:
        async with live_call(daemon) as (alerting, first), live_call(daemon) as (quiet, second):
            with fault(daemon):
                ending = asyncio.gather(finish(first, ALERTING * 6), finish(second, QUIET))
                await asyncio.to_thread(await_readiness, daemon, 503)
                assert await refusal(daemon) == "The store cannot record calls just now."
                await asyncio.to_thread(eventually, lambda: daemon.metric("voxscreen_voice_seconds_total") > 12)
                assert daemon.request("GET", "/healthz")[0] == 200
                assert daemon.metric("voxscreen_store_writable") == daemon.metric("voxscreen_calls_total") == 0
            held_up, short = await ending
        assert (held_up["outcome"], short["outcome"]) == ("review", "no_flag")
        assert f"Ending call {alerting}" not in daemon.log, "waiting for the store was taken for silence"
        await_readiness(daemon, 200)
        assert await refusal(daemon) is None
        assert kinds(once_each(subscriber.whole_call(alerting))) == ["started", "raised", "ended"]
        assert kinds(once_each(subscriber.whole_call(quiet))) == ["started", "ended"]
    assert any(cause in message for message in logged(daemon))


async def test_a_failing_model_ends_calls_as_not_assessable_and_fails_the_probe(tmp_path, mosquitto, subscriber):
    broken = tmp_path / "broken"
    prefix = [sys.executable, Path(__file__).with_name("breakable_model.py"), broken]
    with Daemon(tmp_path, prefix=prefix, mqtt_url=mosquitto.url, probe_seconds=1) as daemon:
        async with live_call(daemon) as (_, socket):
            await socket.send_bytes(ALERTING)
            await receive_until(socket, "raised")
            broken.touch()
            assert (await finish(socket, ALERTING))["outcome"] == "review"
        await stream_call(daemon, ALERTING, call_id=(call_id := new_id()))
        eventually(lambda: daemon.metric("voxscreen_probes_total", result="failed"))
        broken.unlink()
        assert (await stream_call(daemon, QUIET))[-1]["data"]["outcome"] == "no_flag"
    result = subscriber.whole_call(call_id)[-1]["data"]
    assert (result["outcome"], result["reason"], result["score"]) == ("not_assessable", "model_error", None)

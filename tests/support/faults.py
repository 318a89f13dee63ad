"""What the fault tests share."""

import json
from contextlib import ExitStack, asynccontextmanager, contextmanager

from tests.support.calls import new_id, open_stream, receive_until
from tests.support.processes import eventually
from tests.support.voices import LIVELY, MONOTONE, talk

ALERTING, QUIET = talk(MONOTONE, 2).tobytes(), talk(LIVELY, 2).tobytes()


@asynccontextmanager
async def live_call(daemon, **start):
    """An accepted call's id and socket."""
    async with open_stream(daemon, call_id=(call_id := new_id()), **start) as socket:
        await receive_until(socket, "started")
        yield call_id, socket


async def finish(socket, audio=b""):
    """The call's result."""
    await socket.send_bytes(audio)
    await socket.send_json({"type": "stop"})
    return (await receive_until(socket, "ended"))[-1]["data"]


async def refusal(daemon):
    """What a new call is told, or None if it is accepted."""
    async with open_stream(daemon) as socket:
        return (await socket.receive_json()).get("message")


def await_readiness(daemon, status):
    eventually(lambda: daemon.request("GET", "/readyz")[0] == status, f"/readyz to answer {status}")


def logged(daemon):
    """Every line's message. Each line must be JSON."""
    return [json.loads(line)["message"] for line in daemon.log.splitlines()]


def tracebacks(daemon):
    """But for a harmless one: aiomqtt may ask to write to a connection that it finds closed in the same turn."""
    return [line for line in daemon.log.splitlines() if "Traceback" in line and "Loop.add_writer" not in line]


def once_each(events):
    """Delivery is at least once, so a subscriber keeps the first of each id. Scores are left out."""
    first = {}
    for event in events:
        if not event["type"].endswith("scored"):
            assert first.setdefault(event["id"], event) == event, "an event came again with another body"
    return list(first.values())


@contextmanager
def started_together(*daemons):
    with ExitStack() as stack:
        for daemon in daemons:
            stack.callback(daemon.stop)
            daemon.launch()
        for daemon in daemons:
            daemon.await_start()
        yield daemons

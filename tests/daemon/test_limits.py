"""Each limit says no at once, and says why."""

from contextlib import AsyncExitStack

import pytest
from aiohttp import WSCloseCode

from tests.support.calls import open_stream, receive_until
from tests.support.faults import finish, live_call, logged, refusal
from tests.support.processes import Daemon, eventually
from tests.support.staff import Staff
from tests.support.voices import silence

LIMITS = {"calls": 2, "call_seconds": 600, "silence_seconds": 5, "frame_bytes": 1 << 20, "upload_bytes": 4096}


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("limited"), **{f"limits__{name}": n for name, n in LIMITS.items()}) as daemon:
        yield daemon
    assert "Traceback" not in daemon.log


@pytest.fixture
def idle(limited):
    eventually(lambda: not limited.metric("voxscreen_live_calls"))
    return limited


async def test_a_call_too_many_is_told_to_try_later_and_fits_once_another_ends(idle):
    async with AsyncExitStack() as calls:
        sockets = [(await calls.enter_async_context(live_call(idle)))[1] for _ in range(2)]
        async with open_stream(idle) as extra:
            assert (await extra.receive_json())["message"] == "The limit of 2 calls at once is reached."
            assert (await extra.receive()).data == WSCloseCode.TRY_AGAIN_LATER
        await finish(sockets[0])
        assert await refusal(idle) is None
    assert idle.metric("voxscreen_calls_refused_total", reason="too_many_calls") == 1


async def test_a_call_that_runs_too_long_is_ended(idle):
    async with live_call(idle) as (call_id, socket):
        for _ in range(11):
            await socket.send_bytes(silence(55).tobytes())
        await receive_until(socket, "ended")
    assert f"Ending call {call_id} at limits.call_seconds" in logged(idle)


async def test_a_call_that_sends_nothing_is_ended(idle):
    async with live_call(idle) as (call_id, socket):
        assert (await receive_until(socket, "ended"))[-1]["data"]["reason"] == "no_audio"
    assert f"Ending call {call_id} at limits.silence_seconds" in logged(idle)


async def test_an_oversized_frame_closes_the_socket_as_too_big_and_the_call_still_ends(idle):
    async with live_call(idle) as (call_id, socket):
        await socket.send_bytes(bytes(LIMITS["frame_bytes"] + 2))
        assert (await socket.receive()).data == WSCloseCode.MESSAGE_TOO_BIG
    assert idle.result(call_id)["reason"] == "bad_input"


def test_an_oversized_upload_is_told_the_limit(idle):
    assert Staff(idle).upload(bytes(5000), consent=True) == (413, {"error": "The audio may be at most 4,096 bytes."})


async def test_calls_that_come_too_fast_are_refused(tmp_path):
    with Daemon(tmp_path, limits__new_calls_per_second=0.001) as daemon:
        assert await refusal(daemon) is None
        assert await refusal(daemon) == "The limit is 0.001 new calls a second."
        assert daemon.metric("voxscreen_calls_refused_total", reason="too_fast") == 1

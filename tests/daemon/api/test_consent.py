"""What a withdrawal of consent takes with it."""

import asyncio

import pytest

from tests.support.calls import new_id, receive_until, stream_call
from tests.support.faults import ALERTING, finish, live_call
from tests.support.processes import kinds
from tests.support.voices import silence


def withdraw(daemon, call_id):
    return daemon.request("POST", "/v1/calls", {"call_id": call_id, "consent": False})[0]


@pytest.mark.parametrize("when", ["by a frame", "while live", "after the end", "after voiding"])
async def test_stored_events_keep_nothing_that_was_measured(daemon, staff, when):
    async with live_call(daemon) as (call_id, socket):
        await socket.send_bytes(ALERTING)
        alert = (await receive_until(socket, "raised"))[-1]
        if when.startswith("after"):
            await finish(socket)
        if when == "after voiding":
            staff.post("/v1/calls/void", call_id=call_id, cause="other")
        if when == "by a frame":
            await socket.send_json({"type": "withdraw_consent"})
        else:
            withdraw(daemon, call_id)
        result = daemon.result(call_id)

    _, *events = staff.get(f"/v1/events?call_id={call_id}")["events"]

    assert sorted(kinds(events)) == ["ended", "raised", "retracted"]
    assert events[0] | {"data": None} == alert | {"data": None}
    for data in (event["data"] for event in events):
        assert (data["score"], data["evidence"], data["measures"]) == (None, {}, result["measures"])


async def test_a_withdrawal_that_races_the_start_of_its_call_is_never_lost(daemon):
    async def race():
        call_id = new_id()
        status, _ = await asyncio.gather(
            asyncio.to_thread(withdraw, daemon, call_id), stream_call(daemon, silence(0), call_id=call_id)
        )
        return status, daemon.result(call_id)["reason"]

    endings = {ending for _ in range(10) for ending in await asyncio.gather(*(race() for _ in range(4)))}

    assert endings <= {(201, "no_consent"), (200, "consent_withdrawn")}

"""Daemons that share PostgreSQL."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.calls import new_id, receive_until, stream_call
from tests.support.faults import (
    ALERTING,
    QUIET,
    await_readiness,
    finish,
    live_call,
    once_each,
    refusal,
    started_together,
)
from tests.support.namespaces import unshared
from tests.support.postgres import Postgres
from tests.support.processes import Daemon, eventually, kinds
from tests.support.staff import Staff
from voxscreen.daemon.store.calibration import stored_controls


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def pair(tmp_path_factory, postgres, mosquitto):
    """They start at once on an empty database, so they race to make its tables."""
    shared = {"database_url": postgres.url, "pseudonym_key": "shared", "mqtt_url": mosquitto.url}
    patient = {"lease_seconds": 6, "limits__silence_seconds": 600}
    with started_together(*(Daemon(tmp_path_factory.mktemp("node"), **shared, **patient) for _ in range(2))) as daemons:
        yield daemons
    assert not [daemon.log for daemon in daemons if "Traceback" in daemon.log]


@pytest.fixture
def nodes(pair):
    for daemon in pair:
        if daemon.process.poll() is not None:
            daemon.start()
        await_readiness(daemon, 200)
    return pair


async def test_the_console_is_whole_across_nodes_and_so_is_erasing(nodes, subscriber):
    here, there = nodes
    staff, patient, reference = Staff(there), new_id(), f"Visit {new_id()}"
    first, second, _ = [
        (await stream_call(daemon, audio, caller_id=patient, reference=reference))[-1]["data"]
        for daemon, audio in ((here, ALERTING), (there, ALERTING), (here, QUIET))
    ]
    caller = first["caller"]
    assert staff.get(f"/v1/callers/{caller}")["aggregate"]["calls"] == 3
    found = staff.post("/v1/search", text=patient)["of_patient"]
    assert found == staff.post("/v1/search", text=reference.upper())["by_reference"]
    page = staff.get("/v1/calls?limit=2")
    assert page["calls"] + staff.get(f"/v1/calls?limit=1&before={page['next']}")["calls"] == found
    assert (staff.get("/v1/reviews/new")["count"], staff.get("/v1/reviews?open=true")["reviews"][0]["alerts"]) == (1, 2)
    assert staff.post("/v1/reviews/decide", call_id=second["call_id"], status="confirmed")["status"] == "confirmed"
    assert staff.get("/v1/figures")["confirmed"] == 1
    staff.post("/v1/calls/void", call_id=first["call_id"], cause="other")
    assert staff.get(f"/v1/details?call_id={first['call_id']}")["voiding"]["actor"] == staff.name
    eventually(lambda: "retracted" in kinds(subscriber.events(first["call_id"])))
    assert second["call_id"] in there.request("GET", "/v1/export.csv")[1]
    staff.post("/v1/invitations", caller_id=patient)
    assert len(staff.get("/v1/invitations")["invitations"]) == 1

    assert (await asyncio.to_thread(stored_controls, here.settings["database_url"], first["model_id"])).diagnosed == 1
    cursor = staff.get("/v1/events")["cursor"]

    async with live_call(here, caller_id=patient) as (call_id, socket):
        assert call_id in [call["call_id"] for call in staff.get("/v1/live")["calls"]]
        assert there.request("POST", "/v1/callers/erase", {"caller_id": patient}) == (200, {"calls": 4})
        assert (await receive_until(socket, "ended"))[-1]["data"]["reason"] == "erased"
    for path in ("events", "calls", "reviews", "invitations", "audit"):
        status, reply = here.request("GET", f"/v1/{path}")
        assert status == 200
        assert caller not in str(reply)
        assert reference not in str(reply)
    assert [staff.request("GET", f"/v1/events?after={after}")[0] for after in (cursor, 1 << 62)] == [200, 409]


async def test_a_database_outage_longer_than_the_lease_ends_nobodys_call(nodes, postgres, subscriber):
    async with live_call(nodes[0]) as (call_id, first), live_call(nodes[1]) as (_, second):
        postgres.stop(signal.SIGQUIT)
        try:
            await first.send_bytes(ALERTING)
            for daemon in nodes:
                await_readiness(daemon, 503)
                assert "cannot record" in await refusal(daemon)
            await asyncio.sleep(nodes[0].settings["lease_seconds"])
        finally:
            postgres.start()
        assert (await finish(first))["outcome"] == "review"
        assert (await finish(second, QUIET))["outcome"] == "no_flag"
    assert kinds(once_each(subscriber.whole_call(call_id))) == ["started", "raised", "ended"]


async def test_a_dead_nodes_calls_end_when_its_lease_runs_out_while_the_others_go_on(nodes, subscriber):
    doomed, survivor = nodes
    async with (
        live_call(doomed) as (unheard, _),
        live_call(doomed) as (alerted, alerting),
        live_call(survivor) as (_, going_on),
    ):
        await alerting.send_bytes(ALERTING)
        await receive_until(alerting, "raised")
        doomed.stop(signal.SIGKILL)
        assert subscriber.whole_call(unheard)[-1]["data"]["reason"] == "interrupted"
        assert kinds(once_each(subscriber.whole_call(alerted))) == ["started", "raised", "ended"]
        assert survivor.result(alerted)["outcome"] == "review"
        assert (await finish(going_on, QUIET))["outcome"] == "no_flag"


@pytest.mark.timeout(900)
def test_two_daemons_score_on_ray_and_lose_no_call_to_a_dead_replica(tmp_path):
    """Ray runs where there is only loopback, among processes that all end with the test."""
    prefix = unshared("--net --pid --fork --kill-child --mount-proc", "ip link set lo up")
    scenario = Path(__file__).with_name("ray_scenario.py")
    command = [sys.executable, "-m", "pytest", scenario, "-p", "no:cacheprovider", f"--basetemp={tmp_path}/inner"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    run = subprocess.run([*prefix, *command], env=environment, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr

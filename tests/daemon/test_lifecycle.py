import asyncio
import json
import re
import signal
import subprocess

import aiomqtt
import psutil
import pytest

from tests.support.calls import new_id, open_stream, receive_until, stream_call
from tests.support.processes import VOXSCREEN, Daemon, Subscriber, eventually, kinds
from tests.support.voices import LIVELY, MONOTONE, talk

PATIENT = "NHS 943 476 5919"


async def test_a_callers_aggregate_outlives_a_restart_and_needs_the_same_key(tmp_path):
    with Daemon(tmp_path) as daemon:
        first = (await stream_call(daemon, talk(LIVELY), caller_id=PATIENT))[-1]["data"]
        assert daemon.stop() == 0
        daemon.start()
        second = (await stream_call(daemon, talk(MONOTONE), caller_id=PATIENT))[-1]["data"]
    assert first["caller"] == second["caller"]
    assert (second["aggregate"]["calls"], second["aggregate"]["reviews"]) == (2, 1)
    assert first["final_score"] < second["aggregate"]["score"] < second["final_score"]
    kept = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in kept if PATIENT.encode() in path.read_bytes()]
    assert not [path for path in [daemon.data_dir, *daemon.data_dir.rglob("*")] if path.stat().st_mode & 0o077]

    daemon.settings["pseudonym_key"] = "another"
    daemon.launch()
    assert daemon.process.wait(60) == 1
    assert "another pseudonym key" in daemon.log


async def test_the_demo_runs_on_embedded_defaults_and_subscribers_cannot_publish(tmp_path):
    with Daemon(tmp_path, "--demo", token=None) as daemon:
        password, port = re.search(r"mqtt://subscriber:(\w+)@127.0.0.1:(\d+)", daemon.output).groups()
        token = re.search(r"#token=(\w+)", daemon.output)[1]
        assert token != password
        with Subscriber(int(port), ("subscriber", password)) as subscriber:
            subscriber.client.publish("voxscreen/v1/default/alerts", json.dumps({"subject": "forged"}))
            eventually(lambda: "Still serving" in daemon.output)
            assert subscriber.events()
            assert not subscriber.events("forged")
        for login in ({}, {"username": "subscriber", "password": token}):
            with pytest.raises(aiomqtt.MqttError):
                await aiomqtt.Client("127.0.0.1", int(port), timeout=3, **login).__aenter__()

        events = [json.loads(body) for body in re.findall(r"^voxscreen/v1/\S+ (.*)", daemon.output, re.MULTILINE)]
        assert {"started", "scored", "ended"} <= set(kinds(events))
        assert events[-1]["data"]["synthetic"]
        assert events[-1]["data"]["score"] is not None
        assert daemon.request("GET", "/v1/events", headers={"Authorization": f"Bearer {token}"})[0] == 200

        second = subprocess.run(
            [VOXSCREEN, "serve"], env=daemon.environment, capture_output=True, text=True, check=False
        )
        assert "Another daemon is using" in second.stderr


async def test_sigterm_refuses_new_calls_and_lets_live_ones_finish(tmp_path, mosquitto, subscriber):
    with Daemon(tmp_path, mqtt_url=mosquitto.url, drain_seconds=60, node="drained") as daemon:
        async with open_stream(daemon, call_id=(call_id := new_id())) as socket:
            await receive_until(socket, "started")
            daemon.process.terminate()
            eventually(lambda: daemon.request("GET", "/readyz")[0] == 503)
            async with open_stream(daemon) as late:
                assert "shutting down" in (await late.receive_json())["message"]
            await socket.send_bytes(talk(LIVELY).tobytes())
        assert daemon.process.wait(60) == 0
    assert subscriber.whole_call(call_id)[-1]["data"]["outcome"] == "no_flag"
    eventually(
        lambda: [m.payload for m in subscriber.messages if m.topic.endswith("/drained")] == [b"online", b"offline"]
    )


async def test_workers_share_metrics_and_results_and_a_dead_one_is_replaced(tmp_path):
    with Daemon(tmp_path, workers=2) as daemon:
        calls = await asyncio.gather(*(stream_call(daemon, talk(LIVELY, 2), caller_id="one") for _ in range(16)))
        assert max(events[-1]["data"]["aggregate"]["calls"] for events in calls) == 16
        assert {daemon.metric("voxscreen_calls_total") for _ in range(8)} == {16}

        workers = [
            child for child in psutil.Process(daemon.process.pid).children() if "spawn_main" in str(child.cmdline())
        ]
        assert len(workers) == 2
        async with open_stream(daemon, call_id=(call_id := new_id())) as socket:
            await receive_until(socket, "started")
            for worker in workers:
                worker.send_signal(signal.SIGKILL)
        eventually(lambda: daemon.log.count("Connected to the broker") == 4)
        assert daemon.result(call_id)["reason"] == "interrupted"
        assert daemon.stop() == 0


def test_the_probe_proves_the_path_and_stays_out_of_results(tmp_path, mosquitto, subscriber):
    with Daemon(tmp_path, mqtt_url=mosquitto.url, probe_seconds=0.5, site="probed") as daemon:
        eventually(lambda: daemon.metric("voxscreen_probes_total", result="passed") >= 2)
        assert daemon.metric("voxscreen_calls_total") == daemon.metric("voxscreen_voice_seconds_total") == 0
        assert daemon.request("GET", "/v1/events")[1]["events"] == []
    topics = {event["topic"] for event in subscriber.events() if "probed" in event["topic"]}
    assert topics == {"voxscreen/probe/probed/calls", "voxscreen/probe/probed/scores"}

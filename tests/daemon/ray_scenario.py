"""Two daemons, PostgreSQL and Ray Serve. `test_many_nodes.py` runs this inside namespaces of its own."""

import asyncio
import urllib.error
import urllib.request
from collections import Counter
from ipaddress import ip_address

import numpy as np
import psutil
import pytest

from tests.fixtures.kept import CHECKPOINT
from tests.support import ray_serve
from tests.support.calls import stream_call
from tests.support.faults import ALERTING, QUIET, started_together
from tests.support.postgres import Postgres
from tests.support.processes import Daemon, eventually, free_port, is_listening
from voxscreen.pipelines.screening.model import open_model

pytestmark = pytest.mark.timeout(800)


class Cluster:
    def __init__(self, driver, port):
        self.driver, self.port = driver, port
        self.url = f"http://127.0.0.1:{self.port}/"
        self.model = open_model("default", "cpu", "fp32")
        self.length = self.model.manifest.segmentation.window_samples()[-1]

    def ask(self, body, windows=1):
        address = f"{self.url}?weights={self.model.manifest.weights_sha256}&windows={windows}"
        try:
            with urllib.request.urlopen(address, body) as response:  # noqa: S310
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.status, error.read()

    def answers(self):
        assert self.driver.poll() is None
        return is_listening(self.port) and self.ask(bytes(2 * self.length))[0] == 200


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ray_serve.serving(tmp_path_factory.mktemp("ray"), port := free_port()) as driver:
        started = Cluster(driver, port)
        eventually(started.answers, "Ray Serve", 500)
        yield started


def test_ray_listens_on_loopback_but_for_the_one_port_of_each_replica_that_it_has_no_setting_for(cluster):
    listening = [each for each in psutil.net_connections() if each.status == psutil.CONN_LISTEN]
    assert cluster.port in {each.laddr.port for each in listening}
    wide = Counter(each.pid for each in listening if not ip_address(each.laddr.ip.removeprefix("::ffff:")).is_loopback)
    assert wide <= Counter(replica.pid for replica in ray_serve.replicas(cluster.driver))


def test_a_replica_scores_as_the_local_engine_does(cluster):
    windows = np.frombuffer(QUIET, "<i2")[: 3 * cluster.length].reshape(3, -1).copy()
    logits = np.frombuffer(cluster.ask(windows.tobytes(), 3)[1], "<f4").reshape(3, -1)
    np.testing.assert_allclose(logits, cluster.model.engine.score(windows), atol=1e-3)


def test_what_is_not_one_batch_of_windows_is_refused(cluster):
    window = bytes(2 * cluster.length)
    for body, count in ((window[:-1], 1), (window[:-2], 1), (b"", 0), (window, -1), (window, "x"), (window, 65)):
        assert cluster.ask(body, count)[0] == 400
    assert cluster.ask(window * 64 + b"..", 64)[0] == 413


def test_a_daemon_with_other_weights_does_not_start(tmp_path, cluster):
    daemon = Daemon(tmp_path, scoring_url=cluster.url, model=CHECKPOINT)
    daemon.launch()
    assert daemon.process.wait(200) == 1
    assert "has other weights" in daemon.log


async def test_a_caller_who_rings_both_has_one_aggregate_and_a_dead_replica_loses_no_call(tmp_path, cluster):
    with Postgres() as postgres:
        shared = {"database_url": postgres.url, "pseudonym_key": "shared", "scoring_url": cluster.url}
        with started_together(*(Daemon(tmp_path / name, **shared) for name in "ab")) as daemons:
            calls = [stream_call(daemons[n % 2], (ALERTING, QUIET)[n // 2 % 2], caller_id="one") for n in range(24)]
            ringing = asyncio.gather(*calls)
            await asyncio.to_thread(eventually, lambda: daemons[0].metric("voxscreen_voice_seconds_total"))
            victim, _ = ray_serve.replicas(cluster.driver)
            victim.suspend()  # so that it dies holding batches
            await asyncio.sleep(1)
            assert not ringing.done()
            victim.kill()
            results = [events[-1]["data"] for events in await ringing]
            histories = [daemon.request("GET", f"/v1/callers/{results[0]['caller']}")[1] for daemon in daemons]
    assert [result["outcome"] for result in results] == ["review", "review", "no_flag", "no_flag"] * 6
    assert len({result["voice_seconds"] for result in results if result["outcome"] == "no_flag"}) == 1
    assert not [result for result in results if {"overload", "model_error"} & result["dropped_seconds"].keys()]
    assert histories[0] == histories[1]
    assert (histories[0]["aggregate"]["calls"], histories[0]["aggregate"]["reviews"]) == (24, 12)
    eventually(lambda: len(set(ray_serve.replicas(cluster.driver)) - {victim}) == 2, "a new replica", 300)

"""The servers under test, each on one core, with this process and the broker on the others."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.wire import TWILIO
from tests.support.processes import Daemon, Mosquitto, Process, eventually, free_port, is_listening

PEER_PACKAGES = Path(sys.prefix) / "peers"
CORES = sorted(os.sched_getaffinity(0))
ON_ONE_CORE = ("taskset", "--cpu-list", str(CORES[0]))


class Peer(Process):
    def __init__(self, module: str, *arguments: object) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [
            *ON_ONE_CORE,
            sys.executable,
            "-m",
            f"benchmarks.peers.{module}",
            str(self.port),
            *map(str, arguments),
        ]
        # Pipecat pins versions that voxscreen does not use, so it lives in a folder of its own.
        self._path = {"PYTHONPATH": str(PEER_PACKAGES)} if module == "pipecat_server" else {}

    def start(self) -> "Peer":
        self.process = subprocess.Popen(self._command, env=os.environ | self._path | {"OPENBLAS_NUM_THREADS": "1"})
        eventually(lambda: is_listening(self.port), "the peer")
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)


@contextmanager
def broker_and_daemon() -> Iterator[tuple[Mosquitto, Daemon]]:
    os.sched_setaffinity(0, CORES[1:])
    twilio = json.dumps(TWILIO.model_dump() | {"auth_token": TWILIO.auth_token.get_secret_value()})
    routes = {
        "twilio": twilio,
        "audiosocket_port": free_port(),
        "siprec__port": free_port(),
        "siprec__patient": "caller",
        **{f"{route}__patient": "tapped" for route in ("asterisk", "freeswitch", "jambonz")},
        **{f"{route}__consent_collected": True for route in ("audiosocket", "jambonz", "siprec")},
    }
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            Mosquitto(Path(folder)) as broker,
            Daemon(Path(folder), prefix=ON_ONE_CORE, mqtt_url=broker.url, probe_seconds=0, **routes) as daemon,
        ):
            yield broker, daemon
    finally:
        os.sched_setaffinity(0, CORES)

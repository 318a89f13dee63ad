"""Real daemons and brokers, on loopback."""

import json
import os
import queue
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
import uuid
from pathlib import Path

import paho.mqtt.client as mqtt
from prometheus_client.parser import text_string_to_metric_families

VOXSCREEN = str(Path(sys.executable).with_name("voxscreen"))
TOKEN = "a-token-for-tests"
PATIENCE_SECONDS = 90


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """Started by `with`, and can be stopped and started again inside it."""

    process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise

    def __exit__(self, *_):
        self.stop()

    def stop(self, how=signal.SIGTERM):
        if self.process is None:
            return None
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()


class Mosquitto(Process):
    def __init__(self, folder, config="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"listener {self.port} 127.0.0.1\n{config}\nuser root\nlog_dest none\nset_tcp_nodelay true\n"
            f"persistence true\npersistence_location {folder}/\nmax_queued_messages 100000\n"
        )

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self.process = subprocess.Popen([program, "-c", self._config], stderr=subprocess.DEVNULL)
        eventually(lambda: is_listening(self.port), "Mosquitto")
        return self


class Daemon(Process):
    """`settings` become VOXSCREEN_ variables, with `__` for nesting. None unsets one."""

    def __init__(self, folder, *arguments, prefix=(), **settings):
        self.folder, self.data_dir, self.port = folder, folder / "data", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.headers = {"Authorization": f"Bearer {TOKEN}"}
        self.settings = {
            "port": self.port,
            "data_dir": self.data_dir,
            "token": TOKEN,
            "broker_port": free_port(),
            "drain_seconds": 0,
            **settings,
        }
        self._command = [*prefix, VOXSCREEN, "serve", *arguments]
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def environment(self):
        given = {name: value for name, value in self.settings.items() if value is not None}
        return os.environ | {f"VOXSCREEN_{name.upper()}": str(value) for name, value in given.items()}

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def launch(self):
        with (self.folder / "log").open("a") as log, (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(self._command, env=self.environment, stdout=output, stderr=log)

    def start(self):
        self.launch()
        return self.await_start()

    def await_start(self):
        eventually(lambda: "Log in:" in self.output or self.process.poll() is not None, "the daemon")
        assert self.process.poll() is None, self.log
        return self

    def request(self, method, path, body=None, headers=None):
        """The status, and the reply: parsed if it is JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        sent = {"Content-Type": "application/json"} | (self.headers if headers is None else headers)
        request = urllib.request.Request(self.url + path, data, sent, method=method)  # noqa: S310
        try:
            response = urllib.request.urlopen(request, timeout=PATIENCE_SECONDS)  # noqa: S310
        except urllib.error.HTTPError as error:
            response = error
        with response:
            text = response.read().decode()
            return response.status, json.loads(text) if "json" in response.headers.get_content_type() else text

    def result(self, call_id):
        """The call's result, once it has ended."""

        def ended():
            status, state = self.request("GET", f"/v1/calls/{urllib.parse.quote(call_id, safe='')}")
            return state if status == 200 and not state["live"] else None

        return eventually(ended, f"call {call_id} to end")

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.request("GET", "/metrics")[1])
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


class Subscriber:
    """Keeps a persistent session, as an integrator should, and everything that it is sent."""

    def __init__(self, port, login=()):
        self.messages = []
        self._port = port
        self._subscribed = queue.SimpleQueue()
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, uuid.uuid4().hex, clean_session=False)
        self.client.reconnect_delay_set(1, 1)
        if login:
            self.client.username_pw_set(*login)
        self.client.on_connect = lambda client, *_: client.subscribe("voxscreen/#", qos=1)
        self.client.on_subscribe = lambda *_: self._subscribed.put(None)
        self.client.on_message = lambda _, __, message: self.messages.append(message)

    def __enter__(self):
        self.client.connect("127.0.0.1", self._port)
        self.client.loop_start()
        self._subscribed.get(timeout=PATIENCE_SECONDS)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def events(self, call_id=None):
        """In the order that they came, each with its `topic` added."""
        about_calls = [message for message in list(self.messages) if "/status/" not in message.topic]
        events = [json.loads(message.payload) | {"topic": message.topic} for message in about_calls]
        return [event for event in events if call_id in {None, event["subject"]}]

    def whole_call(self, call_id):
        eventually(lambda: "ended" in kinds(self.events(call_id)), f"the end of call {call_id}")
        return self.events(call_id)

    def statuses(self):
        return [message.payload.decode() for message in list(self.messages) if "/status/" in message.topic]


def kinds(events):
    """Such as started, scored, raised, ended."""
    return [re.sub(r".*\.", "", event["type"]) for event in events]

"""What can be run of the container files without a container engine."""

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import aiomqtt
import pytest
import yaml

from tests.support.processes import Mosquitto, Subscriber, eventually
from voxscreen.config.loading import load_settings, unknown_names

DEPLOY = Path(__file__).parents[2] / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


@pytest.fixture
def secrets(tmp_path):
    subprocess.run([DEPLOY / "make-secrets.sh", tmp_path / "secrets"], check=True)
    return tmp_path / "secrets"


def test_the_daemon_accepts_what_the_image_and_compose_give_it(tmp_path, secrets, monkeypatch):
    (mounted := tmp_path / "mounted").mkdir()
    for name in SERVICES["voxscreen"]["secrets"]:
        os.link(secrets / name, mounted / name)
    image = dict(re.findall(r"(VOXSCREEN_\w+)=(\S+)", (DEPLOY / "Dockerfile").read_text()))
    given = image | SERVICES["voxscreen"]["environment"] | {"VOXSCREEN_SECRETS_DIR": str(mounted)}
    monkeypatch.setattr(os, "environ", given)
    settings = load_settings()
    assert settings.token.get_secret_value() == (secrets / "token").read_text()
    assert settings.mqtt_url.get_secret_value().endswith("@mosquitto:1883")
    assert unknown_names() == []


def test_secrets_are_never_made_twice(secrets):
    key = (secrets / "pseudonym_key").read_text()
    assert subprocess.run([DEPLOY / "make-secrets.sh", secrets], capture_output=True, check=False).returncode
    assert (secrets / "pseudonym_key").read_text() == key


async def test_the_broker_keeps_an_absent_subscribers_alert_through_a_kill_and_takes_none_from_it(tmp_path, secrets):
    def relocated(text):
        text = text.replace("/tmp/passwords", f"{tmp_path}/passwords").replace("/run/secrets", str(secrets))  # noqa: S108
        return text.replace("/mosquitto/config", f"{DEPLOY}/mosquitto")

    for step in SERVICES["mosquitto"]["command"][-1].split("&&")[:-1]:
        subprocess.run(shlex.split(relocated(step)), check=True)
    shipped = (DEPLOY / "mosquitto" / "mosquitto.conf").read_text()
    set_by_the_test = r"^(listener|persistence_location) .*"
    logins = [line.split(":") for line in (secrets / "broker_logins").read_text().split()]
    with Mosquitto(tmp_path, re.sub(set_by_the_test, "", relocated(shipped), flags=re.MULTILINE)) as broker:
        with Subscriber(broker.port, logins[1]) as subscriber:
            pass
        for name, password in reversed(logins):
            async with aiomqtt.Client("127.0.0.1", broker.port, username=name, password=password) as client:
                await client.publish("voxscreen/v1/default/alerts", f"from {name}", qos=1)
        saved = tmp_path / "mosquitto.db"
        eventually(lambda: saved.exists() and b"from voxscreen" in saved.read_bytes(), "the broker to save")
        broker.stop(signal.SIGKILL)
        broker.start()
        with subscriber:
            assert [message.payload for message in eventually(lambda: subscriber.messages)] == [b"from voxscreen"]

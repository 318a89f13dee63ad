"""TLS on both sides, with a real broker that wants a password and a certificate, and every secret in a file."""

import ssl
import subprocess
from urllib.parse import quote

import aiohttp
import aiomqtt
import pytest

from tests.support.certificates import make_certificate, signed_by
from tests.support.faults import logged
from tests.support.processes import Daemon, Mosquitto, eventually
from voxscreen.config.settings import Settings
from voxscreen.daemon.mqtt.connection import BrokerAddress

PASSWORD, TOKEN, KEY = "p@ss/w#rd", "a-token-from-a-file", "a-pseudonym-key-from-a-file"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("authority"), "authority")


@pytest.fixture(scope="module")
def broker(tmp_path_factory, authority):
    folder = tmp_path_factory.mktemp("broker")
    certificate, key = make_certificate(folder, "broker", *signed_by(authority, "IP:127.0.0.1"))
    subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "passwords", "voxscreen", PASSWORD], check=True)
    tls = f"cafile {authority[0]}\ncertfile {certificate}\nkeyfile {key}\nrequire_certificate true"
    with Mosquitto(folder, f"{tls}\npassword_file {folder}/passwords") as running:
        yield running


@pytest.fixture
def mqtt(tmp_path, broker, authority):
    """Settings that the broker accepts."""
    certificate, key = make_certificate(tmp_path, "client", *signed_by(authority, "DNS:client"))
    url = f"mqtts://voxscreen:{quote(PASSWORD, safe='')}@127.0.0.1:{broker.port}"
    return {"mqtt_url": url, "mqtt_ca_file": authority[0], "mqtt_certificate": certificate, "mqtt_key": key}


async def test_the_demo_runs_over_tls_with_secrets_from_files(tmp_path, mqtt, authority):
    # As in a hospital, the certificate names the service and not the address that the daemon listens on.
    certificate, key = make_certificate(tmp_path, "daemon", *signed_by(authority, "DNS:voxscreen.test"))
    secrets = {"token": TOKEN, "pseudonym_key": KEY, "mqtt_url": mqtt.pop("mqtt_url")}
    (folder := tmp_path / "secrets").mkdir()
    for name, secret in secrets.items():
        (folder / name).write_text(f"{secret}\n")
    tls = {"tls_certificate": certificate, "tls_key": key}
    with Daemon(tmp_path, "--demo", token=None, secrets_dir=folder, log_level="debug", **tls, **mqtt) as daemon:
        eventually(lambda: "Still serving" in daemon.output or "demo call failed" in daemon.log)
        trust = {"ssl": ssl.create_default_context(cafile=authority[0]), "server_hostname": "voxscreen.test"}
        async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {TOKEN}"}) as http:
            reply = await http.get(f"https://127.0.0.1:{daemon.port}/v1/events", **trust)
            assert (await reply.json())["events"][-1]["id"] in daemon.output
            with pytest.raises(aiohttp.ClientError):
                await http.get(f"{daemon.url}/healthz")
    assert '"voxscreen.call.ended"' in daemon.output
    kept = b"".join(path.read_bytes() for path in daemon.data_dir.iterdir()) + (daemon.log + daemon.output).encode()
    assert not [secret for secret in (PASSWORD, quote(PASSWORD, safe=""), TOKEN, KEY) if secret.encode() in kept]


def test_a_wrong_broker_password_is_logged_the_demo_says_why_it_failed_and_the_daemon_serves(tmp_path, mqtt):
    mqtt["mqtt_url"] = mqtt["mqtt_url"].replace("voxscreen:", "voxscreen:wrong")
    with Daemon(tmp_path, "--demo", **mqtt) as daemon:
        for start in ("No broker: it refused the login in mqtt_url", "The demo call failed"):
            eventually(lambda: any(line.startswith(start) and "Not authorized" in line for line in logged(daemon)))  # noqa: B023
        assert daemon.request("GET", "/readyz")[0] == 200
        assert daemon.metric("voxscreen_broker_connected") == 0
    assert "Traceback" not in daemon.log


@pytest.mark.parametrize("flaw", ["unknown authority", "another name"])
async def test_a_broker_that_cannot_prove_its_name_is_not_spoken_to(mqtt, flaw):
    if flaw == "unknown authority":
        del mqtt["mqtt_ca_file"]
    else:
        mqtt["mqtt_url"] = mqtt["mqtt_url"].replace("127.0.0.1", "localhost")
    with pytest.raises(aiomqtt.MqttError, match="CERTIFICATE_VERIFY_FAILED"):
        await BrokerAddress.configured(Settings(**mqtt)).client().__aenter__()

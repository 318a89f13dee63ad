import subprocess

import pytest

from tests.support.phones import ROUTE_SETTINGS
from tests.support.processes import Daemon, free_port


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """Self-signed, so it is also its own authority. The paths of the certificate and of its key."""
    folder = tmp_path_factory.mktemp("tls")
    paths = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -days 2"
    subprocess.run([*request.split(), "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True)
    return paths


@pytest.fixture(scope="session")
def phones(tmp_path_factory, mosquitto, certificate):
    """One daemon with every phone route on."""
    ports = {name: free_port() for name in ("audiosocket_port", "siprec__port", "siprec__tls_port")}
    tls = dict(zip(("siprec__tls_certificate", "siprec__tls_key"), certificate, strict=True))
    settings = {**ROUTE_SETTINGS, **ports, **tls, "siprec__tls_client_ca": certificate[0], "mqtt_url": mosquitto.url}
    with Daemon(tmp_path_factory.mktemp("phones"), **settings) as daemon:
        yield daemon
    assert "Traceback" not in daemon.log
    assert "900123" not in daemon.log, "the patient's number was logged"

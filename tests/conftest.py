import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.processes import Daemon, Mosquitto, Subscriber, eventually

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("VOXSCREEN_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("VOXSCREEN_CORPORA does not name the folder of real voices")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def mosquitto(tmp_path_factory):
    with Mosquitto(tmp_path_factory.mktemp("mosquitto")) as broker:
        yield broker


@pytest.fixture(scope="session")
def daemon(tmp_path_factory, mosquitto):
    """Shared, since starting one takes seconds. Tests that use it keep to their own calls and callers."""
    with Daemon(tmp_path_factory.mktemp("daemon"), mqtt_url=mosquitto.url) as process:
        eventually(lambda: process.metric("voxscreen_broker_connected"))
        yield process
    assert "Traceback" not in process.log


@pytest.fixture
def subscriber(mosquitto):
    with Subscriber(mosquitto.port) as client:
        yield client


@pytest.fixture(scope="session")
def model():
    from voxscreen.pipelines.screening.model import open_model

    return open_model("default")

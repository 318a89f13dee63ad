"""The example subscriber says why it hears nothing."""

import subprocess
import sys
from pathlib import Path

from tests.support.processes import Mosquitto, free_port

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "subscriber.py"


def test_a_refused_login_ends_it(tmp_path):
    with Mosquitto(tmp_path, "allow_anonymous false") as broker:
        command = [sys.executable, EXAMPLE, broker.url, tmp_path / "seen.db"]
        run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert run.returncode == 1
    assert "Not authorized" in run.stderr


def test_an_absent_broker_is_reported(tmp_path):
    command = [sys.executable, EXAMPLE, f"mqtt://127.0.0.1:{free_port()}", tmp_path / "seen.db"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as example:
        try:
            assert "Connection refused" in example.stderr.readline()
        finally:
            example.kill()

"""Installed outside the checkout, as users do. The dependencies are borrowed from this environment."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.calls import stream_call
from tests.support.processes import Daemon
from tests.support.voices import MONOTONE, talk, write_wav

CHECKOUT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(_):
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
async def test_an_installed_copy_screens_and_serves(source, tmp_path, monkeypatch):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    # A path in a .pth file is searched, but its own .pth files are not, so the checkout stays out of sight.
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.chdir(tmp_path)
    run(
        python,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        source(tmp_path),
    )

    assert run(python, "-c", "import voxscreen.models as m; print(m.__file__)").startswith(str(tmp_path))
    command, recording = python.with_name("voxscreen"), write_wav(tmp_path / "call.wav", talk(MONOTONE))
    assert json.loads(run(command, "screen", recording, "--json"))["outcome"] == "review"

    monkeypatch.setattr("tests.support.processes.VOXSCREEN", str(command))
    with Daemon(tmp_path / "daemon") as daemon:
        assert (await stream_call(daemon, talk(MONOTONE)))[-1]["data"]["outcome"] == "review"
        assert daemon.request("GET", "/")[0] == 200

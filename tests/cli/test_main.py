import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from voxscreen.cli.main import COMMANDS, app


def test_version():
    run = CliRunner().invoke(app, ["--version"])
    assert (run.exit_code, run.stdout) == (0, f"voxscreen {version('voxscreen')}\n")


@pytest.mark.parametrize("command", ["", "tokens add", *(each.__name__.replace("_", "-") for each in COMMANDS)])
def test_help_shows_no_python_types(command):
    run = CliRunner().invoke(app, [*command.split(), "--help"])
    assert run.exit_code == 0
    assert not [noise for noise in ("<bool>", "<list", "[[", "...}") if noise in run.stdout]


def test_the_commands_load_without_heavy_libraries():
    script = "import sys, voxscreen.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "pydantic", "aiohttp", "sqlalchemy"} & set(loaded)

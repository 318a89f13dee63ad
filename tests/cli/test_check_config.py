import errno
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.fixtures.kept import CALIBRATIONS, CHECKPOINT
from tests.support.certificates import make_certificate
from voxscreen.cli.main import app


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("one", "two"):
        make_certificate(tmp_path, name)

    def run(text, **variables):
        (tmp_path / "voxscreen.toml").write_text(text)
        variables = {f"VOXSCREEN_{name.upper()}": str(value) for name, value in variables.items()}
        return CliRunner().invoke(app, ["check-config", "--config", "voxscreen.toml"], env=variables)

    return run


def test_it_says_what_would_be_served_and_makes_nothing(check, tmp_path):
    assert "threshold from checkpoint" in check('tls_certificate = "one.pem"\ntls_key = "one.key"').stdout
    assert not (tmp_path / "voxscreen-data").exists()
    shutil.copytree(CALIBRATIONS, tmp_path / "voxscreen-data" / "calibrations")
    assert "threshold from site default" in check("", model=CHECKPOINT).stdout
    assert "not for the vote rule" in check('rule = "vote"', model=CHECKPOINT).stderr


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[limits]\ncals = 5", "limits.cals: unknown key"),
        ('tls_certificate = "one.pem"\ntls_key = "absent.key"', "tls_key"),
        ('tls_certificate = "one.pem"\ntls_key = "two.key"', "tls_certificate and tls_key must be a matching pair"),
        ('mqtt_url = "mqtts://localhost"\nmqtt_ca_file = "one.key"', "mqtt_ca_file must hold certificates"),
        ('mqtt_url = "mqtts://localhost"\nmqtt_certificate = "one.pem"', "mqtt_certificate and mqtt_key"),
        ('mqtt_url = "mqtt://localhost"\nmqtt_ca_file = "one.pem"', "need an mqtts://"),
        ('mqtt_url = "mqtt://user:hunter2/x@localhost"', "mqtt_url"),
        ('database_url = "mysql://user:hunter2@localhost/calls"', "database_url"),
        ('tls_certificate = "one.pem"\ntls_key = "two.pem"', "(one.pem, two.pem)"),
        ('device = "cuda:99"', "no device 'cuda:99'"),
        ('model = "absent"', "neither a bundled model"),
    ],
)
def test_a_wrong_setting_fails_in_one_line_that_names_it(check, text, named):
    run = check(text)
    assert (run.exit_code, run.stderr.count("\n")) == (1, 1)
    assert named in run.stderr
    assert "hunter2" not in run.output


def test_a_key_that_may_not_be_read_is_named(check, monkeypatch):
    def guarded(path, *arguments, real=Path.open, **options):  # file modes do not stop root
        if path.name == "one.key":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", guarded)
    assert "Cannot read one.key: Permission denied" in check('tls_certificate = "one.pem"\ntls_key = "one.key"').stderr


def test_a_misspelt_variable_or_secret_file_is_warned_of(check, tmp_path):
    (tmp_path / "secrets").mkdir()
    for name in ("tokn", "twilio__auth_token"):
        (tmp_path / "secrets" / name).write_text("hunter2")
    twilio = '[twilio]\npatient = "tapped"\npublic_url = "wss://localhost/v1/twilio"'
    run = check(twilio, model=CHECKPOINT, secrets_dir="secrets", mqtt_uri="x", limits__calls=5)
    assert run.exit_code == 0
    assert [line.split()[1] for line in run.stderr.splitlines()] == ["VOXSCREEN_MQTT_URI", "secrets/tokn"]

import asyncio
import json
import shutil
import signal
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from tests.support.calls import stream_call
from tests.support.processes import Daemon, eventually, kinds
from tests.support.voices import LIVELY, MONOTONE, talk, write_wav
from voxscreen.cli.main import app


def calibrate(*arguments):
    return CliRunner().invoke(app, ["calibrate", *map(str, arguments)])


def call(*arguments, **start):
    return asyncio.run(stream_call(*arguments, **start))


def caller(number):
    return replace(LIVELY, pitch_hz=110 + 4 * number, seed=number).speech(8)


def test_a_site_runs_in_shadow_then_calibrates_on_its_stored_calls(tmp_path):
    with Daemon(tmp_path, shadow=True, site="north") as daemon:
        flat = call(daemon, talk(MONOTONE), synthetic=True)
        assert "raised" not in kinds(flat)
        assert (flat[-1]["data"]["shadow"], flat[-1]["data"]["calibration"]) == (True, "checkpoint")
        scores = [call(daemon, caller(n), caller_id=f"id {n % 9}")[-1]["data"]["score"] for n in range(20)]

        refusal = calibrate("--data-dir", daemon.data_dir)
        assert refusal.exit_code == 1
        assert "needs 19, and there are 9" in refusal.stderr

        fitted = json.loads(calibrate("--data-dir", daemon.data_dir, "--alert-rate", 0.1, "--json").stdout)
        assert (fitted["threshold"], fitted["source"]) == (max(scores), "site north")
        # The largest of nine: one minus the rate follows Beta(9, 1).
        assert fitted["rate_interval"] == pytest.approx([1 - 0.975 ** (1 / 9), 1 - 0.025 ** (1 / 9)])

        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: daemon.metric("voxscreen_model_info", calibration=fitted["source"]))
        result = call(daemon, caller(0), caller_id="id 0")[-1]["data"]
        assert (result["threshold"], result["calibration"]) == (fitted["threshold"], fitted["source"])

        call(daemon, caller(0), caller_id="id 0", known_diagnosis=True)
        without = calibrate("--data-dir", daemon.data_dir, "--alert-rate", 0.2, "--json")
        assert "recorded diagnosis of Parkinson's: 1." in without.stderr
        assert [json.loads(without.stdout)[count] for count in ("callers", "diagnosed_callers")] == [8, 1]


def test_a_folder_calibrates_and_copies_count_once(tmp_path):
    (folder := tmp_path / "calls").mkdir()
    for number in range(5):
        shutil.copy(write_wav(folder / f"{number}.wav", caller(number)), folder / f"copy of {number}.wav")
    assert "there are 5" in calibrate(folder, "--data-dir", tmp_path, "--alert-rate", 0.1).stderr
    done = calibrate(folder, "--data-dir", tmp_path, "--alert-rate", 0.2)
    assert "from 5 callers" in done.stdout
    assert "0 of those calls would raise an alert" in done.stdout
    assert "95% confidence" in done.stdout
    (written,) = tmp_path.glob("calibrations/*.json")
    screened = CliRunner().invoke(app, ["screen", str(folder / "0.wav"), "--json", "--calibration", str(written)])
    assert json.loads(screened.stdout)["calibration"] == "site default"


def test_a_folder_with_no_store_is_named(tmp_path):
    assert "There is no store" in calibrate("--data-dir", tmp_path).stderr
    assert not list(tmp_path.iterdir())

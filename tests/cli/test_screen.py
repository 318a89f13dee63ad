import json
import os
import pty
import subprocess

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.support.processes import VOXSCREEN
from tests.support.voices import LIVELY, silence, write_wav
from voxscreen.cli.main import app
from voxscreen.cli.screen import ERASE_LINE
from voxscreen.pipelines.audio.synthetic import synthetic_call
from voxscreen.pipelines.screening import files

CALL = synthetic_call(LIVELY)
READABLE = ["Zoë 10:30.WAV", "caf\udce9.wav", "cut.wav", "silent.wav"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls") / "Jane Doe"
    (folder / ".trash").mkdir(parents=True)
    for name in (*READABLE[:3], "._hidden.wav", ".trash/old.wav"):
        write_wav(folder / name, CALL)
    os.truncate(folder / "cut.wav", 20_001)
    write_wav(folder / "silent.wav", silence(3))
    write_wav(folder / "stereo.wav", np.stack([CALL[::-1], CALL], axis=1))
    (folder / "broken.mp3").touch()
    (folder / "notes.txt").write_text("Not a recording.")
    return folder


def screen(*arguments):
    return CliRunner().invoke(app, ["screen", "--device", "cpu", *map(str, arguments)], catch_exceptions=False)


def results_of(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


@pytest.fixture(scope="module")
def run(folder):
    return screen(folder, folder / "missing.wav", "--json")


def test_screen_prints_a_line_for_each_readable_recording(folder, run):
    results = results_of(run)
    assert [result["source"] for result in results] == [str(folder / name) for name in READABLE]
    assert results[0]["voice_seconds"] > 8
    assert (results[-1]["outcome"], results[-1]["score"]) == ("not_assessable", None)


def test_screen_names_each_problem_and_goes_on(folder, run):
    *problems, summary = run.stderr.splitlines()[1:]
    assert problems == [
        f"Error: {folder}/broken.mp3: is empty",
        f"Warning: {folder}/cut.wav: holds less audio than its header says; using what could be read",
        (
            f"Error: {folder}/stereo.wav: has channels that differ; say which is the patient's with --channel "
            "(1 is the left)"
        ),
        f"Error: {folder}/missing.wav: cannot be read (No such file or directory)",
    ]
    assert summary.startswith("7 files: 3 not read")
    assert run.exit_code == 1


def test_screen_keeps_folders_out_of_all_but_the_source(run):
    results = [result | {"source": None} for result in results_of(run)]
    assert [result["call_id"] for result in results] == [name.replace("\udce9", "\ufffd") for name in READABLE]
    assert "Jane" not in json.dumps(results)


def test_screen_scores_a_chosen_channel_as_it_would_alone(folder, run):
    chosen = screen(folder / "stereo.wav", "--channel", 2, "--json")
    assert (chosen.exit_code, chosen.stderr) == (0, "")
    assert results_of(chosen)[0]["score"] == pytest.approx(results_of(run)[0]["score"], abs=0.1)


def test_screen_gives_the_same_results_in_small_rounds(folder, run, monkeypatch):
    monkeypatch.setattr(files, "CUTS_A_ROUND", 1)
    scores = [[result["score"] for result in results_of(each)] for each in (screen(folder, "--json"), run)]
    assert scores[0] == pytest.approx(scores[1], abs=0.1)


def test_screen_refuses_a_folder_with_no_recordings(tmp_path):
    run = screen(tmp_path)
    assert (run.exit_code, run.stderr) == (1, f"Error: There are no recordings in {tmp_path}.\n")


def test_screen_keeps_its_bar_off_other_lines_on_a_terminal(folder):
    terminal, device = pty.openpty()
    names = [READABLE[0], "broken.mp3", "silent.wav"]
    subprocess.run([VOXSCREEN, "screen", *names], cwd=folder, stdout=device, stderr=device, check=False)
    os.close(device)
    with os.fdopen(terminal, "rb", buffering=0) as output:
        written = output.read(4096).decode()
    voice, broken, silent, bar, _ = (line.split(ERASE_LINE)[-1] for line in written.strip().split("\r\n"))
    assert voice.startswith("Zoë 10:30.WAV: ")
    assert voice.endswith(" s of voice)")
    assert broken == "Error: broken.mp3: is empty"
    assert silent == "silent.wav: not assessable (too little voice)"
    assert "1/3" in written
    assert "3/3" in bar

"""`train` and `evaluate --model`, from recordings to documents."""

import json
import re
import shutil
from dataclasses import replace
from html import escape

import pytest
from typer.testing import CliRunner

from tests.support.voices import LIVELY, MONOTONE, write_corpus, write_wav
from voxscreen.cli.main import app
from voxscreen.pipelines.evaluation.metrics import NAMES

MARKUP = "<b>$x^$|{{ 7*7 }}"
SETTINGS = ["folds=2", "phone_line.copies=0", "stages.0.epochs=2", "alert_rate=0.2", "notes=Three were tried."]


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--device", "cpu"], catch_exceptions=False)


def figures(folder):
    return json.loads((folder / "report.json").read_text(encoding="utf-8"), parse_constant=pytest.fail)


def rows(folder, table, key):
    return {row[key]: row for row in figures(folder)["tables"][table]["rows"]}


def write_talkers(folder, corpus, seeds, voice=LIVELY):
    folder.mkdir()
    lines = ["path,speaker,label,corpus"]
    for seed in seeds:
        write_wav(folder / f"{seed}.wav", replace(voice, seed=seed, pitch_hz=seed).speech(8))
        lines.append(f"{seed}.wav,talker{seed},healthy,{corpus}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """FB-DNN, since it is the quickest to train and has attributions."""
    base = tmp_path_factory.mktemp("reports")
    (base / "sounds").mkdir()
    write_wav(base / "sounds" / "radio.wav", LIVELY.speech(10))
    data = [write_corpus(base / "clinic", speakers=12), write_talkers(base / "others", MARKUP, [140, 150, 160])]
    changes = [part for setting in [*SETTINGS, "stages.1.epochs=30"] for part in ("--set", setting)]
    options = ["--prevalence", 0.02, "--background", base / "sounds", *changes]
    assert run("train", "fbdnn", "--data", *data, "--out", base / "model", *options).exit_code == 0
    return base / "model"


def test_training_reports_held_out_figures_under_every_condition(trained):
    assert list(figures(trained)["metrics"]) == list(NAMES)
    assert figures(trained)["metrics"]["auc"]["value"] > 0.8
    assert list(rows(trained, "by_rule", "rule")) == ["running", "mean", "max", "vote"]
    lines = rows(trained, "by_codec", "line")
    assert list(lines) == ["A-law", "Opus", "G.722", "G.726", "20 dB quieter"]
    assert all(row["score_move"]["value"] > 0 for row in lines.values())
    assert {"fillers inside sentences", "fillers on their own"} <= set(rows(trained, "distractions", "condition"))
    assert rows(trained, "attributions", "task").keys() == {"vowel", "speech"}
    assert "if 2% of callers" in figures(trained)["tables"]["per_thousand"]["about"]


def test_a_corpus_is_left_out_only_where_the_others_can_teach_it(trained):
    left_out = rows(trained, "left_out", "group")
    assert left_out[f"{MARKUP} (speech)"]["outcomes"]["calls"] == 3
    assert left_out["clinic"]["note"].startswith("Not run")
    # Two folds, everyone, one corpus left out and two shuffled folds.
    assert len(list((trained / "work" / "fits").iterdir())) == 6


def test_a_voice_among_the_background_sounds_misses_the_goal(trained):
    outcomes = {name: row["outcome"] for name, row in rows(trained, "non_voice", "sound").items()}
    assert outcomes.pop("radio") != "not assessable"
    assert set(outcomes.values()) == {"not assessable"}
    goal = rows(trained, "goals", "check")["Silence, noise, music and tones that get an outcome"]
    assert (goal["measured"], goal["verdict"]) == ("1 of 8", "missed")


def test_the_report_is_self_contained_and_shows_names_as_text(trained):
    page = (trained / "report.html").read_text(encoding="utf-8")
    assert escape(MARKUP) in page
    assert MARKUP not in page
    assert page.count('<img src="data:image/svg+xml') == 6
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))


def test_the_card_has_the_reports_figures_and_neither_has_paths(trained):
    card = (trained / "card.md").read_text(encoding="utf-8")
    alerts = rows(trained, "goals", "check")["False alerts, pooled"]["measured"]
    assert f"({alerts['low']:.1%} to {alerts['high']:.1%}), {alerts['count']} of {alerts['calls']}" in card
    for expected in ("Three were tried.", "trained from scratch", "speech from a second site", r"| \<b\>$x^$\|{{"):
        assert expected in card
    assert trained.parent.name not in card + json.dumps(figures(trained))


def test_evaluating_on_training_audio_says_so_under_any_name(trained, tmp_path):
    shutil.copytree(trained.parent / "clinic", tmp_path / "renamed")
    result = run("evaluate", "--model", trained, "--data", tmp_path / "renamed", "--out", tmp_path / "out", "--json")
    assert "not a fair test" in figures(tmp_path / "out")["summary"][0]["text"]
    assert rows(tmp_path / "out", "shuffled", "labels")["shuffled"]["auc"]["value"] == pytest.approx(0.5, abs=0.02)
    assert "not a fair test. 12 of the 12 recordings" in result.stderr
    assert json.loads(result.stdout)["sensitivity"].keys() == {"value", "low", "high"}


def test_a_training_speakers_later_visit_is_recognised_in_another_folder(trained, tmp_path):
    write_wav(tmp_path / "visit.wav", replace(LIVELY, seed=99).speech(8))
    (tmp_path / "manifest.csv").write_text("path,speaker,label,age\nvisit.wav,S-03,pd,70\n")
    result = run("evaluate", "--model", trained, "--data", tmp_path, "--json")
    assert "Recordings listed: 1. Patients: 1. Controls: 0. With an age: 1. With a sex: 0." in result.stderr
    assert "not a fair test. 1 of the 1 recordings are of speakers in the model's training set, and 0" in result.stderr


def test_a_new_site_with_only_controls_gets_its_false_alerts(trained, tmp_path):
    data = write_talkers(tmp_path / "site", "site", [125, 135], replace(MONOTONE, intonation=2))
    result = run("evaluate", "--model", trained, "--data", data, "--out", tmp_path / "out", "--json")
    assert "Warning" not in result.stderr
    metrics = json.loads(result.stdout)
    assert metrics == figures(tmp_path / "out")["metrics"]
    assert metrics["auc"]["value"] is None
    assert rows(tmp_path / "out", "left_out", "group")["site (speech)"]["false_alerts"]["calls"] == 2


def test_data_with_no_assessable_call_still_get_a_report(trained, tmp_path):
    write_wav(tmp_path / "short.wav", LIVELY.speech(0.01))
    (tmp_path / "manifest.csv").write_text("path,speaker,label\nshort.wav,a,pd\n")
    assert run("evaluate", "--model", trained, "--data", tmp_path, "--out", tmp_path / "out").exit_code == 0
    assert rows(tmp_path / "out", "goals", "check")["False alerts, pooled"]["verdict"] == "not measured"


def test_the_held_out_report_is_not_overwritten(trained):
    result = run("evaluate", "--model", trained, "--data", trained.parent / "clinic", "--out", trained)
    assert result.exit_code == 1
    assert "Choose another --out" in result.stderr

"""Whole commands, start-up included, and uploads."""

import subprocess
import tempfile
import time
from http import HTTPStatus
from pathlib import Path

import numpy as np

from benchmarks.timing import median_seconds
from benchmarks.tracks import CORPORA, tracks
from tests.support.processes import VOXSCREEN, Daemon
from tests.support.staff import form
from tests.support.voices import write_wav
from voxscreen.models.telephone import SAMPLE_RATE
from voxscreen.pipelines.audio.files import read_recording


def run(*arguments: object) -> None:
    subprocess.run([VOXSCREEN, *map(str, arguments)], check=True, capture_output=True)


def seconds_to_run(*arguments: object) -> float:
    started = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - started


def show_speed(name: str, audio_seconds: float, seconds: float) -> None:
    print(f"{name}: {audio_seconds:,.0f} s of audio in {seconds:.1f} s, {audio_seconds / seconds:,.0f}x")


def time_screen(name: str, path: Path, audio_seconds: float) -> None:
    show_speed(f"screen, {name}", audio_seconds, seconds_to_run("screen", path))


def time_upload(name: str, path: Path, audio_seconds: float, daemon: Daemon) -> None:
    body, headers = form(facts=b'{"consent": true}', audio=path.read_bytes())
    started = time.perf_counter()
    status, reply = daemon.request("POST", "/v1/uploads", body, daemon.headers | headers)
    if status != HTTPStatus.CREATED:
        raise RuntimeError(reply)
    show_speed(f"upload, {name}", audio_seconds, time.perf_counter() - started)


def time_single_calls(folder: Path) -> None:
    long_call = np.tile(np.concatenate([track.samples for track in tracks()]), 10)
    calls = [
        (name, write_wav(folder / f"{name}.wav", samples), len(samples) / SAMPLE_RATE)
        for name, samples in {"one short call": tracks()[0].samples, "one very long call": long_call}.items()
    ]
    started = time.perf_counter()
    with Daemon(folder / "daemon") as daemon:
        print(f"serve, until ready: {time.perf_counter() - started:.1f} s")
        for call in calls:
            time_upload(*call, daemon)
    for call in calls:
        time_screen(*call)


def time_predictions(table: Path, cases: int) -> None:
    scores = np.random.default_rng(0).random(cases)
    rows = (f"{case},{'pd' if case % 2 else 'healthy'},{score}\n" for case, score in enumerate(scores))
    table.write_text("speaker,label,score\n" + "".join(rows))
    print(f"evaluate, {cases:,} predictions: {seconds_to_run('evaluate', '--predictions', table):.1f} s")


def time_corpora(folder: Path, corpora: Path) -> None:
    """All of them, and two that have about a tenth of the files."""
    files = list(corpora.rglob("*.flac"))
    time_screen(f"{len(files):,} files", corpora, sum(len(read_recording(path)) for path in files) / SAMPLE_RATE)
    few = [corpora / name / "manifest.csv" for name in ("uams", "librispeech")]
    for manifests in (few, sorted(corpora.glob("*/manifest.csv"))):
        count = sum(len(list(each.parent.glob("*.flac"))) for each in manifests)
        seconds = seconds_to_run("calibrate", *(each.parent for each in manifests), "--data-dir", folder / "site")
        print(f"calibrate, {count:,} files: {seconds:.1f} s")
        print(f"evaluate --json, {count:,} files: {seconds_to_run('evaluate', '--json', '--data', *manifests):.1f} s")
        if manifests is few:  # the report scores every file again under each condition
            seconds = seconds_to_run("evaluate", "--data", *manifests, "--out", folder / "report")
            print(f"evaluate with its report, {count:,} files: {seconds:.1f} s")


def main() -> None:
    print(f"--help: {median_seconds(lambda: run('--help')):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        time_single_calls(Path(folder))
        for cases in (1000, 10_000):
            time_predictions(Path(folder, "predictions.csv"), cases)
        if CORPORA:
            time_corpora(Path(folder), CORPORA)
    print(f"models: {seconds_to_run('models'):.1f} s")


if __name__ == "__main__":
    main()

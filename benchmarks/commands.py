"""Whole commands, start-up included."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import median_seconds
from benchmarks.tracks import CORPORA, SECONDS, tracks
from tests.support.processes import VOXSCREEN, Daemon
from tests.support.voices import write_wav
from voxscreen.models.telephone import SAMPLE_RATE
from voxscreen.pipelines.audio.files import read_recording


def run(*arguments: object) -> None:
    subprocess.run([VOXSCREEN, *map(str, arguments)], check=True, capture_output=True)


def seconds_to_run(*arguments: object) -> float:
    started = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - started


def time_screen(name: str, path: Path, audio_seconds: float) -> None:
    seconds = seconds_to_run("screen", path)
    print(f"screen, {name}: {audio_seconds:,.0f} s of audio in {seconds:.1f} s, {audio_seconds / seconds:,.0f}x")


def main() -> None:
    print(f"--help: {median_seconds(lambda: run('--help')):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder, started = Path(name), time.perf_counter()
        with Daemon(folder / "daemon"):
            print(f"serve, until ready: {time.perf_counter() - started:.1f} s")
        time_screen("one short call", write_wav(folder / "short.wav", tracks()[0].samples), SECONDS)
        long_call = np.tile(np.concatenate([track.samples for track in tracks()]), 10)
        time_screen("one very long call", write_wav(folder / "long.wav", long_call), len(long_call) / SAMPLE_RATE)
    if CORPORA:
        files = list(CORPORA.rglob("*.flac"))
        time_screen(f"{len(files):,} files", CORPORA, sum(len(read_recording(path)) for path in files) / SAMPLE_RATE)
    print(f"models: {seconds_to_run('models'):.1f} s")


if __name__ == "__main__":
    main()

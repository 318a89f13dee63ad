import signal
import subprocess
import sys

import pytest
import torch

from tests.support.checkpoints import small_recipe
from tests.support.processes import eventually
from voxscreen.pipelines.training import loop
from voxscreen.pipelines.training.snapshots import Snapshot
from voxscreen.pipelines.training.trainer import Trainer

AVERAGED = ("stages.0.average_weights=true", "stages.0.time_mask=0.2")
TRAIN_UNTIL_KILLED = f"""
import sys
from pathlib import Path
from tests.support.checkpoints import small_recipe
from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.training import loop
from voxscreen.pipelines.training.examples import prepare_examples
from voxscreen.pipelines.training.trainer import Trainer

loop.SNAPSHOT_SECONDS = 0
recipe = small_recipe("ulossian", *{AVERAGED}, epochs=6)
examples = prepare_examples(read_corpora([Path(sys.argv[1])])[:8], recipe)
Trainer(recipe, Path(sys.argv[2]), "cpu").fit("Killed", examples)
"""


def assert_same_run(resumed, unbroken):
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), atol=0, rtol=0)
    assert resumed.epochs == unbroken.epochs


def saved_step(work):
    return max((Snapshot.read(path).step for path in work.glob("fits/*.safetensors")), default=0)


def test_run_killed_by_sigkill_ends_as_an_unbroken_one(examples, tmp_path, monkeypatch, pytestconfig):
    manifest, work = examples[0].recording.path.with_name("manifest.csv"), tmp_path / "killed"
    command = [sys.executable, "-c", TRAIN_UNTIL_KILLED, manifest, work]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath) as process:
        try:
            eventually(lambda: saved_step(work) >= 6 or process.poll() is not None, "a few steps")
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL

    recipe, killed_at = small_recipe("ulossian", *AVERAGED, epochs=6), saved_step(work)
    unbroken = Trainer(recipe, tmp_path / "unbroken", "cpu").fit("Unbroken", examples[:8])
    steps, take_step = [], loop.StageRun._step  # noqa: SLF001
    monkeypatch.setattr(loop.StageRun, "_step", lambda run, step: steps.append(step) or take_step(run, step))
    assert_same_run(Trainer(recipe, work, "cpu").fit("Resumed", examples[:8]), unbroken)
    assert steps[0] == killed_at >= 6


@pytest.mark.parametrize(
    ("architecture", "overrides"),
    [("vit", []), ("wav2vec2-gru", []), ("fbdnn", ["validation.patience=1", "stages.1.epochs=6"])],
)
def test_run_stopped_after_every_step_ends_as_an_unbroken_one(architecture, overrides, examples, tmp_path, monkeypatch):
    recipe = small_recipe(architecture, "stages.0.batch_size=12", *overrides)
    unbroken = Trainer(recipe, tmp_path / "unbroken", "cpu").fit("Unbroken", examples[:8])
    write, stops = Snapshot.write, 0

    def write_and_stop(snapshot, path):
        write(snapshot, path)
        raise InterruptedError

    monkeypatch.setattr(loop, "SNAPSHOT_SECONDS", -1)
    monkeypatch.setattr(Snapshot, "write", write_and_stop)
    while True:
        try:
            resumed = Trainer(recipe, tmp_path / "stopped", "cpu").fit("Stopped", examples[:8])
            break
        except InterruptedError:
            stops += 1
    assert stops > len(unbroken.epochs)
    assert_same_run(resumed, unbroken)

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support.checkpoints import small_recipe, tiny_ast_checkpoint
from voxscreen.models.architectures import ARCHITECTURES
from voxscreen.models.checkpoint import load_weights, save_weights
from voxscreen.models.engine import open_engine
from voxscreen.models.errors import InputError
from voxscreen.pipelines.screening.model import open_model
from voxscreen.pipelines.screening.offline import score_windows, screen_calls
from voxscreen.pipelines.training.features import FeatureCache
from voxscreen.pipelines.training.loop import StageRun
from voxscreen.pipelines.training.trainer import Trainer

CLASSICAL = ["svm", "knn", "tree", "forest", "boosting"]
ABLATIONS = ["no-autoencoder", "pca", "no-regularisation", "fine-tuned"]


def fit(folder, examples, architecture, *overrides, epochs=2):
    trainer = Trainer(small_recipe(architecture, *overrides, epochs=epochs), folder, "cpu")
    return trainer, trainer.fit("Test", examples)


def table(logits, windows):
    return np.stack([logits[window] for window in windows])


def are_equal(one, other):
    return all(map(torch.equal, one.state_dict().values(), other.state_dict().values()))


def assert_served_as_trained(trainer, network, windows, folder):
    sha256 = save_weights(network, folder)
    engine = open_engine(load_weights(trainer.recipe.network, folder, sha256), "cpu")
    trained = table(trainer.score(network, windows), windows)
    spread = trained.std(axis=0).min()
    assert spread > 0
    # Relative to how much windows differ: a small network's logits would all pass a fixed tolerance.
    assert np.abs(table(score_windows(engine, windows), windows) - trained).mean() < 0.1 * spread


@pytest.fixture(scope="module")
def fbdnn_work(tmp_path_factory):
    return tmp_path_factory.mktemp("fbdnn")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_serving_gives_the_trainers_scores(architecture, examples, windows, tmp_path):
    trainer, trained = fit(tmp_path, examples, architecture)
    assert not are_equal(trained.network, trainer._untrained)  # noqa: SLF001
    assert_served_as_trained(trainer, trained.network, windows, tmp_path)


@pytest.mark.parametrize("preset", [*CLASSICAL, *ABLATIONS])
def test_fbdnn_variant_learns_and_serves(preset, examples, windows, fbdnn_work, tmp_path):
    trainer, trained = fit(fbdnn_work, examples[4:], "fbdnn", preset, "sampling.most_windows=6", epochs=25)
    assert_served_as_trained(trainer, trained.network, windows, tmp_path)
    logits = trainer.score(trained.network, windows)
    means = [
        np.mean([logits[window][int(window.kind == "speech")] for window in each.windows]) for each in examples[:4]
    ]
    controls, patients = means[::2], means[1::2]
    assert min(patients) > max(controls)


def test_tiny_ast_checkpoint_screens_a_call(examples, tmp_path_factory):
    model = open_model(tiny_ast_checkpoint(tmp_path_factory), "cpu")
    (screening,) = screen_calls(model.manifest, model.engine, [examples[0].call])
    assert np.isfinite(screening.result("call").score)


def test_seed_decides_the_weights(examples, tmp_path):
    first, again, other = (
        fit(tmp_path / str(number), examples[:8], "vit", f"seed={seed}")[1].network
        for number, seed in enumerate([1, 1, 2])
    )
    assert are_equal(first, again)
    assert not are_equal(first, other)


def test_frozen_run_moves_only_the_heads(examples, tmp_path):
    trainer, trained = fit(tmp_path, examples, "densenet161", "frozen")
    untrained = Trainer(trainer.recipe, tmp_path, "cpu")._untrained  # noqa: SLF001
    assert are_equal(trained.network.trunk, untrained.trunk)
    assert not torch.equal(trained.network.heads[1].weight, untrained.heads[1].weight)


def test_finished_work_is_not_done_again(examples, tmp_path, monkeypatch):
    _, first = fit(tmp_path, examples, "vit", "frozen")
    monkeypatch.delattr(FeatureCache, "_compute")
    _, longer = fit(tmp_path, examples, "vit", "frozen", "stages.0.epochs=31")
    monkeypatch.delattr(StageRun, "run")
    _, again = fit(tmp_path, examples, "vit", "frozen")
    assert len(longer.epochs) == 31
    assert are_equal(first.network, again.network)
    assert first.epochs == again.epochs


def test_snapshot_is_not_reused_when_windows_change(examples, tmp_path):
    _, before = fit(tmp_path, examples, "vit", "frozen")
    _, after = fit(tmp_path, [replace(each, training=each.training[1:]) for each in examples], "vit", "frozen")
    assert not are_equal(before.network, after.network)


def test_damaged_snapshot_is_named(examples, tmp_path):
    fit(tmp_path, examples[:8], "vit", "frozen")
    (snapshot,) = (tmp_path / "fits").iterdir()
    snapshot.write_bytes(snapshot.read_bytes()[:100])
    with pytest.raises(InputError, match=f"{snapshot.name} is damaged"):
        fit(tmp_path, examples[:8], "vit", "frozen")


def test_fine_tuning_that_does_harm_is_not_kept(examples, tmp_path):
    _, frozen = fit(tmp_path, examples, "vit", "stages.1=none")
    _, harmed = fit(tmp_path, examples, "vit", "stages.1={epochs=2, learning_rate=0.1, weight_decay=9}")
    losses = [epoch["validation"] for epoch in harmed.epochs]
    assert min(losses[2:]) > min(losses[:2])
    assert are_equal(harmed.network, frozen.network)


def test_patience_stops_after_the_best_epoch(examples, fbdnn_work):
    _, trained = fit(fbdnn_work, examples, "fbdnn", "validation.patience=3", "stages.1.epochs=500")
    losses = [epoch["validation"] for epoch in trained.epochs if epoch["stage"] == 1]
    assert np.argmin(losses) == len(losses) - 4


def test_autoencoder_learns_then_stays_frozen(examples, fbdnn_work):
    _, short = fit(fbdnn_work, examples, "fbdnn", "stages.0.epochs=40")
    _, long = fit(fbdnn_work, examples, "fbdnn", "stages.0.epochs=40", "stages.1.epochs=6")
    assert short.epochs[39]["training"] < 0.6 * short.epochs[0]["training"]
    assert are_equal(short.network.trunk, long.network.trunk)


@pytest.mark.parametrize(
    ("architecture", "override", "message"),
    [
        ("vit", "stages.1.learning_rate=1e30", "diverged in stage 2"),
        ("vit", "stages.0.train=autoencoder", "no autoencoder"),
        ("wav2vec2-gru", "stages.0={epochs=1, learning_rate=1e-3, frequency_mask=0.2}", "no bands"),
    ],
)
def test_training_that_cannot_work_says_why(architecture, override, message, examples, tmp_path):
    with pytest.raises(InputError, match=message):
        fit(tmp_path, examples[:8], architecture, override)


def test_controls_alone_are_refused(examples, tmp_path):
    with pytest.raises(InputError, match="no patients"):
        fit(tmp_path, examples[::2], "ulossian")

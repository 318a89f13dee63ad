"""Small networks of every architecture, trained in seconds on synthetic voices."""

from functools import cache

from tests.support.voices import write_corpus
from voxscreen.models.checkpoint import save_weights
from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.training.calibrate import calibrate
from voxscreen.pipelines.training.cross_validation import CrossValidation
from voxscreen.pipelines.training.examples import prepare_examples
from voxscreen.pipelines.training.recipe import read_recipe
from voxscreen.pipelines.training.trainer import Trainer

TRANSFORMER = {"width": 32, "depth": 1, "attention_heads": 2}
SMALL_OPTIONS = {
    "ulossian": {"width": 4},
    "ast": {**TRANSFORMER, "frames": 201},
    "wav2vec2-gru": {"channels": 16, "state": 8, "hidden": 8},
    "fbdnn": {},
    "resnet50": {"side": 32, "blocks": [1, 1, 1, 1]},
    "densenet161": {"side": 32, "blocks": [1, 1], "growth": 4},
    "vit": {**TRANSFORMER, "side": 32},
}


def small_recipe(architecture, *overrides, epochs=2):
    """The architecture's own recipe, with no download, a small network and short stages."""
    paper = read_recipe(architecture)
    shrinking = [
        *(f"network.options.{name}={value}" for name, value in SMALL_OPTIONS[architecture].items()),
        *(f"stages.{index}.epochs={epochs}" for index in range(len(paper.stages))),
        *(["network.backbone=none"] if paper.network.backbone else []),
    ]
    return read_recipe(architecture, [*shrinking, "folds=2", "phone_line.copies=0", *overrides])


def synthetic_examples(tmp_path_factory):
    return _examples(tmp_path_factory.getbasetemp() / "synthetic")


def tiny_ast_checkpoint(tmp_path_factory):
    """A folder for `serve --model`, trained once a session. Pass pytest's `tmp_path_factory` fixture."""
    return train_tiny_ast(tmp_path_factory.getbasetemp())


@cache
def train_tiny_ast(base):
    folder, examples = base / "tiny-ast", _examples(base / "synthetic")
    trainer = Trainer(small_recipe("ast", "frozen"), base / "tiny-ast-work", "cpu")
    held_out = CrossValidation(trainer, examples)
    weights_sha256 = save_weights(trainer.fit("All", examples).network, folder)
    calibrate(trainer.recipe, examples, held_out.logits, weights_sha256).write(folder)
    return folder


@cache
def _examples(folder):
    return prepare_examples(read_corpora([write_corpus(folder)]), small_recipe("ulossian"))

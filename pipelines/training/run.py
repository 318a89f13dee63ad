"""A whole training run: labelled recordings in, a calibrated checkpoint out."""

from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...models.checkpoint import save_weights
from ..corpora.recording import Recording
from ..fingerprint import fingerprint
from .calibrate import calibrate
from .cross_validation import CrossValidation
from .examples import Example, prepare_examples
from .recipe import Recipe
from .trainer import Trainer


def train(
    recipe: Recipe, recordings: Sequence[Recording], out: Path, work: Path, device: str = "auto"
) -> CrossValidation:
    """Run again with the same `work` folder, it carries on from where it was stopped."""
    trainer = Trainer(recipe, work, device)
    recipe = trainer.recipe
    examples = prepare_examples(recordings, recipe)
    held_out = CrossValidation(trainer, examples)
    final = trainer.fit("All speakers", examples)
    weights_sha256 = save_weights(
        final.network, out, with_trunk=not (trainer.trunk_is_frozen and recipe.network.backbone)
    )
    provenance = {
        "recipe": recipe.model_dump(mode="json"),
        "seed": recipe.seed,
        "data": _describe_data(examples),
        "versions": {package: version(package) for package in ("voxscreen", "torch", "av")},
    }
    calibrate(recipe, examples, held_out.logits, weights_sha256).model_copy(update={"training": provenance}).write(out)
    return held_out


def _describe_data(examples: Sequence[Example]) -> dict[str, Any]:
    corpora = defaultdict(list)
    for example in examples:
        corpora[example.recording.corpus].append(example)
    return {
        corpus: {
            "recordings": len(members),
            "patients": len({each.recording.speaker for each in members if each.recording.is_patient}),
            "controls": len({each.recording.speaker for each in members if not each.recording.is_patient}),
            "audio_hash": fingerprint(sorted(each.sha256 for each in members)),
        }
        for corpus, members in corpora.items()
    }

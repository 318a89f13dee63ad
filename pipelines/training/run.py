"""A whole training run: labelled recordings in, a calibrated checkpoint out."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from ...models.checkpoint import save_weights
from ..corpora.recording import Recording
from ..evaluation.documents import remove_documents, write_card, write_report
from ..evaluation.provenance import describe_data, training_marks
from ..evaluation.report import make_report
from ..evaluation.studies import study_out_of_fold
from ..evaluation.study import Options
from .calibrate import calibrate
from .cross_validation import CrossValidation
from .examples import prepare_examples
from .recipe import Recipe
from .trainer import Trainer


def train(
    recipe: Recipe,
    recordings: Sequence[Recording],
    out: Path,
    work: Path,
    device: str = "auto",
    reporting: Options | None = None,
) -> CrossValidation:
    """Run again with the same `work` folder, it carries on from where it was stopped.

    With `reporting`, the report and the model card are written too, once the checkpoint is safe.
    """
    trainer = Trainer(recipe, work, device)
    recipe = trainer.recipe
    examples = prepare_examples(recordings, recipe)
    held_out = CrossValidation(trainer, examples)
    final = trainer.fit("All speakers", examples)
    remove_documents(out)
    weights_sha256 = save_weights(
        final.network, out, with_trunk=not (trainer.trunk_is_frozen and recipe.network.backbone)
    )
    provenance = {
        "recipe": recipe.model_dump(mode="json"),
        "seed": recipe.seed,
        "data": describe_data(examples),
        "marks": training_marks(examples),
        "epochs": final.epochs,
        "versions": {package: version(package) for package in ("voxscreen", "torch", "av")},
    }
    logits = held_out.logits_for(final.network, examples)
    manifest = calibrate(recipe, examples, logits, weights_sha256).model_copy(update={"training": provenance})
    manifest.write(out)
    if reporting:
        report = make_report(study_out_of_fold(held_out, final, manifest, retrain=reporting.retrain), reporting)
        write_report(report, out)
        write_card(report, out)
    return held_out

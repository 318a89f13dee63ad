"""The two ways to come by a study: out of fold while training, or from a finished checkpoint."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path

from ...models.checkpoint import load_weights
from ...models.folders import find_checkpoint
from ...models.network import Network
from ..audio.settings import Kind
from ..corpora.recording import Recording
from ..screening.manifest import Manifest
from ..screening.model import open_model
from ..screening.offline import score_windows
from ..training.attributions import feature_attributions
from ..training.cross_validation import CrossValidation
from ..training.examples import Example, prepare_examples
from ..training.recipe import PhoneLine, Recipe, Sampling
from ..training.trainer import Trained
from . import leaving_out
from .cases import Cases
from .provenance import TrainingData
from .shuffling import permute_labels, retrain_shuffled
from .study import Shuffle, Study, Unseen
from .trial import Judge, screen_examples

ONE_CALL = "Each recording is one call, sent through G.711 and the daemon's own pipeline."


def study_out_of_fold(held_out: CrossValidation, final: Trained, manifest: Manifest, *, retrain: bool) -> Study:
    cases = screen_examples(held_out.judges)
    corpora = cases.by(attrgetter("recording.corpus")) if retrain else {}
    thresholds = [fold.manifest.calibration.thresholds["running"] for fold in held_out.folds]
    shipped = Judge(manifest, partial(held_out.trainer.score, final.network), held_out.examples, {})
    return Study(
        manifest=manifest,
        method=f"{ONE_CALL} Figures are out of fold, from {len(thresholds)} folds by speaker: each speaker is scored "
        "by a network that was not trained on them, at a threshold set on the other folds' controls "
        f"({min(thresholds):.2f} to {max(thresholds):.2f}). The checkpoint itself was then trained on everyone.",
        judges=held_out.judges,
        cases=cases,
        in_sample=screen_examples([shipped]),
        sampling=held_out.trainer.recipe.sampling,
        unseen=[leaving_out.leave_out(corpus, held_out, cases) for corpus in corpora],
        unseen_method=leaving_out.METHOD if retrain else "Retraining was skipped.",
        shuffle=retrain_shuffled(held_out) if retrain else Shuffle.not_done("Training on shuffled labels was skipped."),
        losses={f"fold {number}": fold.trained.epochs for number, fold in enumerate(held_out.folds, 1)}
        | {"all speakers": final.epochs},
        attributions=_attributions(final.network, held_out.examples),
    )


def study_checkpoint(name_or_folder: str | Path, recordings: Sequence[Recording], device: str = "auto") -> Study:
    model = open_model(name_or_folder, device)
    manifest, score = model.manifest, partial(score_windows, model.engine)
    # Only the cutting of a recipe is wanted here, and a checkpoint need not carry one.
    cutting = Recipe.model_construct(
        name=manifest.name,
        network=manifest.network,
        segmentation=manifest.segmentation,
        phone_line=PhoneLine(copies=0),
        stages=(),
    )
    examples = prepare_examples(recordings, cutting)
    judge = Judge(manifest, score, examples, score([window for example in examples for window in example.windows]))
    cases, trained_on = screen_examples([judge]), TrainingData(manifest)
    sampling = Sampling.model_validate(manifest.training.get("recipe", {}).get("sampling", {}))
    # The engine has made its own network unfit for anything but scoring.
    network = load_weights(manifest.network, find_checkpoint(name_or_folder), manifest.weights_sha256)
    return Study(
        manifest=manifest,
        method=f"{ONE_CALL} Figures are of the checkpoint as it is, at its own threshold.",
        warnings=_overlap(examples, trained_on),
        judges=[judge],
        cases=cases,
        sampling=sampling,
        unseen=_new_corpora(cases, trained_on),
        unseen_method="Nothing was trained again. These are the corpora that the checkpoint was not trained on.",
        shuffle=permute_labels(cases.headline(sampling)),
        losses={"all speakers": epochs} if (epochs := manifest.training.get("epochs")) else {},
        attributions=_attributions(network, examples),
    )


def _overlap(examples: Sequence[Example], trained_on: TrainingData) -> list[str]:
    if not trained_on.is_known:
        return ["This checkpoint does not list its training data, so these recordings may have been among them."]
    heard, same = (sum(map(known, examples)) for known in (trained_on.has_speaker, trained_on.has_audio))
    if heard:
        doubt = "These figures are" if same else "Unless the ids were reused for other people, these figures are"
        warning = (
            f"{doubt} not a fair test. {heard} of the {len(examples)} recordings are of speakers in the model's "
            f"training set, and {same} were in it themselves. The report made in training has held-out figures."
        )
        return [warning]
    if shared := sorted(trained_on.corpora & {example.recording.corpus for example in examples}):
        return [f"The speakers are new, but the model was trained on others from {', '.join(shared)}: not a new site."]
    return []


def _new_corpora(cases: Cases, trained_on: TrainingData) -> list[Unseen]:
    new_patients = cases.patients.where(lambda case: not trained_on.has_speaker(case.example))
    return [
        Unseen(corpus, members, new_patients)
        for corpus, members in cases.by(attrgetter("recording.corpus")).items()
        if trained_on.is_known
        and corpus not in trained_on.corpora
        and not any(trained_on.has_speaker(case.example) for case in members)
    ]


def _attributions(network: Network, examples: Sequence[Example]) -> dict[str, dict[str, float]]:
    windows = [window for example in examples for window in example.windows]
    found = {
        kind.value: feature_attributions(network, [each for each in windows if each.kind is kind]) for kind in Kind
    }
    return {kind: sizes for kind, sizes in found.items() if sizes}

"""Labels dealt at random, which must take any honest AUC down to chance."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from ...models.errors import InputError
from ..corpora.recording import Recording
from ..training.cross_validation import CrossValidation
from .cases import Cases
from .confounds import CHANCE, is_above
from .intervals import DRAWS, SEED, Figure, from_draws
from .ranking import paired_auc
from .study import Finding, Shuffle
from .trial import screen_examples

FOLDS = 2


def retrain_shuffled(held_out: CrossValidation) -> Shuffle:
    recipe, examples = held_out.trainer.recipe, held_out.examples
    labels = shuffle_labels([example.recording for example in examples], 1, recipe.seed)[0].tolist()
    shuffled = [
        replace(example, recording=replace(example.recording, is_patient=label))
        for example, label in zip(examples, labels, strict=True)
    ]
    try:
        judges = CrossValidation(held_out.trainer, shuffled, folds=FOLDS, name="Shuffled fold").judges
    except InputError as error:
        return Shuffle.not_done(f"Training on shuffled labels was not possible. {error}")
    figure = _auc_within_subsets(screen_examples(judges).headline(recipe.sampling).assessed)
    said = f"Trained again on labels shuffled among each corpus's speakers, the model gets AUC {figure.text()}"
    if figure.low is None:
        return Shuffle.not_done("Too few calls had an outcome to judge training on shuffled labels.")
    if is_above(figure, CHANCE):
        warning = "Chance does that about one time in forty. If another seed does too, speakers leak between folds."
        return Shuffle(figure, Finding(f"{said}, which is above chance. {warning}", is_worrying=True))
    return Shuffle(figure, Finding(f"{said}: no better than chance, as it should be."))


def permute_labels(cases: Cases) -> Shuffle:
    """For a model that cannot be trained again: its own scores against many shuffles."""
    calls = cases.assessed
    if not cases.has_both_classes:
        return Shuffle.not_done("Labels were not shuffled: that needs both patients and controls.")
    is_patient, scores, _ = calls.labelled_scores
    labels = np.vstack([is_patient, shuffle_labels([case.recording for case in calls], DRAWS, SEED)])
    wins, pairs = np.zeros((2, len(labels)))
    for name in calls.subsets:
        inside = np.array([case.subset == name for case in calls])
        patients = labels[:, inside].sum(axis=1)
        wins += labels[:, inside] @ rankdata(scores[inside]) - patients * (patients + 1) / 2
        pairs += patients * (inside.sum() - patients)
    if not pairs[0]:
        return Shuffle.not_done("Labels were not shuffled: no corpus has both patients and controls.")
    real, draws = wins[0] / pairs[0], (wins[pairs > 0] / pairs[pairs > 0])[1:]
    figure = from_draws(float(draws.mean()), draws)
    is_luck = figure.high is None or bool(real <= figure.high + 1e-6)
    finding = (
        f"Against labels shuffled among each corpus's speakers, the unchanged scores get AUC {figure.text()}. "
        f"The true labels give {real:.2f} within corpora, which is {'no ' if is_luck else ''}more than luck gives."
    )
    return Shuffle(figure, Finding(finding, is_worrying=is_luck))


def shuffle_labels(recordings: Sequence[Recording], times: int, seed: int) -> NDArray[np.bool_]:
    """Whether each recording is a patient's (times, recordings). Speakers swap labels only within their corpus."""
    people = {recording.speaker: recording for recording in recordings}
    corpora = defaultdict(list)
    for speaker in sorted(people):
        corpora[people[speaker].corpus].append(speaker)
    random = np.random.default_rng(seed)
    labels: dict[str, NDArray[np.bool_]] = {}
    for _, speakers in sorted(corpora.items()):
        dealt = random.permuted(np.tile([people[speaker].is_patient for speaker in speakers], (times, 1)), axis=1)
        labels.update(zip(speakers, dealt.T, strict=True))
    return np.stack([labels[recording.speaker] for recording in recordings], axis=1)


def _auc_within_subsets(calls: Cases) -> Figure:
    """A corpus of controls alone keeps its labels, so pairs across corpora would still show a real difference."""
    is_patient, scores, speakers = calls.labelled_scores
    subsets = np.array([case.subset for case in calls])
    return paired_auc(is_patient, scores, speakers, subsets[is_patient, None] == subsets[~is_patient])

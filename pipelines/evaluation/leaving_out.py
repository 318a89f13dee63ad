"""Trains again without a corpus, to see how the model would do at a site that it never met."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import partial

from ...models.errors import InputError
from ..training.batches import list_items
from ..training.calibrate import assessable_windows, calibrate, learnable_kinds
from ..training.cross_validation import CrossValidation
from ..training.examples import Example
from ..training.recipe import Recipe
from .cases import Cases
from .study import Unseen
from .trial import Judge, screen_examples

METHOD = (
    "The network is trained again without the corpus. Its baseline and threshold come from the other corpora's "
    "out-of-fold controls only. The folds' networks scored those, so the threshold is carried over from them."
)
ONLY_SET_ASIDE = (
    "Trained on subsets that the recipe sets aside, since nothing else teaches this task. It has no threshold."
)


def leave_out(corpus: str, held_out: CrossValidation, cases: Cases) -> Unseen:
    recipe = held_out.trainer.recipe
    inside = [example for example in held_out.examples if example.recording.corpus == corpus]
    speakers = {example.recording.speaker for example in inside}
    others = [example for example in held_out.examples if example.recording.speaker not in speakers]
    if not speakers & {item.speaker for item in list_items(held_out.examples, recipe.sampling)}:
        return _divide(corpus, cases)  # the folds never trained on it either
    everything = recipe.model_copy(update={"sampling": recipe.sampling.model_copy(update={"leave_out": ()})})
    usable = next((each for each in (recipe, everything) if _can_teach(others, inside, each)), None)
    if usable is None:
        return Unseen(corpus, Cases(), Cases(), "Not run: the other corpora have too few patients or controls for it.")
    trainer = copy(held_out.trainer)
    trainer.recipe = usable
    network = trainer.fit(f"Without {corpus}", others).network
    carried_over = held_out.logits_for(network, others)
    known = {window: carried_over[window] for example in others for window in example.windows}
    patients = [example for example in others if example.recording.is_patient]
    judge = Judge(calibrate(usable, others, known), partial(trainer.score, network), [*inside, *patients], known)
    return _divide(corpus, screen_examples([judge]), "" if usable is recipe else ONLY_SET_ASIDE)


def _divide(corpus: str, cases: Cases, caveat: str = "") -> Unseen:
    inside = cases.where(lambda case: case.recording.corpus == corpus)
    return Unseen(corpus, inside, cases.patients.where(lambda case: case.recording.corpus != corpus), caveat)


def _can_teach(others: Sequence[Example], inside: Sequence[Example], recipe: Recipe) -> bool:
    """Whether the others are enough to learn a kind of utterance that the corpus is about."""
    with suppress(InputError):
        return any(
            assessable_windows(example, kind, recipe) or example.recording.task == kind
            for kind in learnable_kinds(others, recipe)
            for example in inside
        )
    return False

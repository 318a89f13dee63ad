"""Draws balanced batches of one length each, so that nothing is padded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..audio.settings import Kind
from ..audio.windows import Window
from .examples import Example
from .recipe import Sampling


class Item(NamedTuple):
    window: Window
    speaker: str
    is_patient: bool
    is_matched: bool
    """From a corpus that has patients of this kind."""


def list_items(examples: Sequence[Example], sampling: Sampling) -> list[Item]:
    pairs = [
        (example.recording, window)
        for example in examples
        for window in example.training
        if sampling.uses(example.recording, window.kind)
    ]
    with_patients = {(recording.corpus, window.kind) for recording, window in pairs if recording.is_patient}
    learnable = {kind for _, kind in with_patients}
    return [
        Item(window, recording.speaker, recording.is_patient, (recording.corpus, window.kind) in with_patients)
        for recording, window in pairs
        if window.kind in learnable
    ]


def balancing_weights(items: Sequence[Item], matched_share: float) -> NDArray[np.float64]:
    """Equal weight to each kind, to each class in a kind, and to each speaker in a group."""
    groups = [(item.window.kind, item.is_patient, item.is_matched) for item in items]
    windows = Counter(zip(groups, (item.speaker for item in items), strict=True))
    speakers = Counter(group for group, _ in windows)

    def share(kind: Kind, is_patient: bool, is_matched: bool) -> float:  # noqa: FBT001
        if is_patient or (kind, False, not is_matched) not in speakers:
            return 1
        return matched_share if is_matched else 1 - matched_share

    weights = np.array(
        [
            share(*group) / speakers[group] / windows[group, item.speaker]
            for group, item in zip(groups, items, strict=True)
        ]
    )
    return weights / weights.sum()  # type: ignore[no-any-return]


@dataclass(frozen=True)
class _Pool:
    length: int
    items: list[Item]
    cumulative_weights: NDArray[np.float64]


class BatchSampler:
    def __init__(self, items: Sequence[Item], matched_share: float, *, crop: bool) -> None:
        """With `crop`, longer windows also serve at shorter lengths, so a length says nothing of a class."""
        self._pools = []
        for length in sorted({len(item.window.samples) for item in items}):
            fitting = [
                item
                for item in items
                if length == len(item.window.samples) or (crop and length < len(item.window.samples))
            ]
            self._pools.append(_Pool(length, fitting, balancing_weights(fitting, matched_share).cumsum()))
        sizes = np.array([len(pool.items) for pool in self._pools])
        self._shares = sizes / sizes.sum()

    def draw(self, size: int, random: np.random.Generator) -> tuple[list[Item], int]:
        """A batch, and the length in samples to train it at."""
        pool = self._pools[random.choice(len(self._pools), p=self._shares)]
        chosen = pool.cumulative_weights.searchsorted(random.random(size) * pool.cumulative_weights[-1])
        return [pool.items[index] for index in chosen], pool.length


def same_length_batches(windows: Sequence[Window], size: int) -> Iterator[list[Window]]:
    for length in sorted({len(window.samples) for window in windows}):
        group = [window for window in windows if len(window.samples) == length]
        yield from (group[start : start + size] for start in range(0, len(group), size))

"""Dividing speakers, so that nobody is tested on a model that has heard them."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from ..corpora.recording import Recording
from .examples import Example
from .recipe import Validation


def assign_folds(recordings: Sequence[Recording], folds: int, seed: int) -> dict[str, int]:
    """Each speaker's fold, dealt evenly within each corpus and class. Only the speakers and the seed decide it."""
    dealt = count()
    return {speaker: next(dealt) % folds for speakers in _shuffled_strata(recordings, seed) for speaker in speakers}


def set_aside(
    examples: Sequence[Example], validation: Validation | None, seed: int
) -> tuple[list[Example], list[Example]]:
    """Training and validation parts. Test speakers are never among these, even when this goes by recording.

    Each class of each corpus is in both parts, unless it has only one member.
    """
    if validation is None:
        return list(examples), []
    by_speaker = validation.by == "speaker"
    units = [each.recording if by_speaker else replace(each.recording, speaker=each.sha256) for each in examples]
    aside = {
        member
        for members in _shuffled_strata(units, seed + 1)
        for member in members[: min(max(round(validation.share * len(members)), 1), len(members) - 1)]
    }
    pairs = [(example, unit.speaker in aside) for example, unit in zip(examples, units, strict=True)]
    return [each for each, is_aside in pairs if not is_aside], [each for each, is_aside in pairs if is_aside]


def _shuffled_strata(recordings: Sequence[Recording], seed: int) -> list[list[str]]:
    strata: dict[tuple[bool, str], set[str]] = defaultdict(set)
    for recording in recordings:
        strata[recording.is_patient, recording.corpus].add(recording.speaker)
    return [
        sorted(speakers, key=lambda speaker: hashlib.sha256(f"{seed} {speaker}".encode()).digest())
        for _, speakers in sorted(strata.items())
    ]

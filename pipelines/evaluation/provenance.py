"""What a checkpoint remembers of its training data, so that a later test on the same data is recognised."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..corpora.speakers import own_id
from ..fingerprint import fingerprint
from ..screening.manifest import Manifest
from ..training.examples import Example

MARK_LENGTH = 10


def describe_data(examples: Sequence[Example]) -> dict[str, Any]:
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


def training_marks(examples: Iterable[Example]) -> str:
    """Short hashes of every recording and speaker, as one line so that a manifest stays readable."""
    return " ".join(sorted({mark(example) for example in examples for mark in (_audio_mark, _speaker_mark)}))


class TrainingData:
    def __init__(self, manifest: Manifest) -> None:
        self._marks = set(manifest.training.get("marks", "").split())
        self.corpora = set(manifest.training.get("data", ()))

    @property
    def is_known(self) -> bool:
        return bool(self._marks)

    def has_audio(self, example: Example) -> bool:
        return _audio_mark(example) in self._marks

    def has_speaker(self, example: Example) -> bool:
        return self.has_audio(example) or _speaker_mark(example) in self._marks


def _audio_mark(example: Example) -> str:
    return example.sha256[:MARK_LENGTH]


def _speaker_mark(example: Example) -> str:
    # Not of the corpus too: by default that is a folder's name, and a patient's next visit is saved in another.
    return fingerprint(own_id(example.recording))[:MARK_LENGTH]

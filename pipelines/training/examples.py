"""Recordings cut into windows by the daemon's own code."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from ...models.errors import InputError
from ...models.telephone import Floats, Pcm
from ..audio.codecs import round_trip
from ..audio.cutter import Cut, cut_recording
from ..audio.files import read_recording
from ..audio.settings import Kind
from ..audio.windows import Window
from ..corpora.recording import Recording
from ..progress import track
from .phone_line import room_tone, transmit
from .recipe import Recipe

log = logging.getLogger(__name__)

ROOMS_OFFERED = 6
# Starting worker processes takes longer than cutting fewer recordings than this.
WORTH_WORKERS = 200


@dataclass(frozen=True, eq=False)
class Example:
    recording: Recording
    samples: Pcm
    sha256: str
    """Of the samples, so that one recording saved in two lossless formats is still one."""
    call: list[Cut]
    """The recording as one call over G.711. This is what is evaluated and calibrated on."""
    training: list[Window]
    """From that call and from its copies down other lines."""

    @property
    def windows(self) -> list[Window]:
        return [cut for cut in self.call if isinstance(cut, Window)]


class _Audio(NamedTuple):
    recording: Recording
    samples: Pcm
    sha256: str


def prepare_examples(recordings: Sequence[Recording], recipe: Recipe) -> list[Example]:
    """One for each distinct recording."""
    audio = _read_all(recordings)
    rooms = _rooms_by_class(audio)
    jobs = []
    for recording, samples, sha256 in audio:
        random = np.random.default_rng([recipe.seed, int(sha256, 16)])
        offered = [pool[index] for pool in rooms for index in random.integers(len(pool), size=ROOMS_OFFERED // 2)]
        jobs.append(delayed(_prepare)(recording, samples, sha256, recipe, offered, random))
    workers = Parallel(n_jobs=-1 if len(jobs) >= WORTH_WORKERS else 1, return_as="generator", max_nbytes=None)
    return list(track(workers(jobs), "Cutting", len(jobs)))


def _read_all(recordings: Sequence[Recording]) -> list[_Audio]:
    """Every fault is given at once, so that a data set can be put right in one go."""
    distinct: dict[str, _Audio] = {}
    faults = []
    for recording in track(recordings, "Reading", len(recordings)):
        try:
            audio = _read(recording)
        except InputError as error:
            faults.append(f"{recording.place}: the recording {error}.".replace("--channel", "a channel column"))
            continue
        first = distinct.setdefault(audio.sha256, audio).recording
        if first.speaker != recording.speaker:
            faults.append(
                f'{recording.place}: the recording is given to speaker "{recording.speaker}", but is a duplicate of '
                f'that of "{first.speaker}" at {first.place}. One voice cannot count as two people.'
            )
    if faults:
        raise InputError("\n".join([f"{len(faults)} of the {len(recordings)} recordings cannot be used.", *faults]))
    if repeats := len(recordings) - len(distinct):
        log.warning("Recordings that repeat another of the same speaker, and are not used again: %d.", repeats)
    return list(distinct.values())


def _read(recording: Recording) -> _Audio:
    samples = read_recording(
        recording.path, recording.channel, lambda damage: log.warning("%s: the recording %s.", recording.place, damage)
    )
    return _Audio(recording, samples, hashlib.sha256(samples.tobytes()).hexdigest())


def _rooms_by_class(audio: Sequence[_Audio]) -> list[list[Floats]]:
    """Kept apart, so that both classes' rooms are drawn equally often however few the patients."""
    rooms: dict[bool, list[Floats]] = {False: [], True: []}
    for recording, samples, _ in audio:
        if (tone := room_tone(samples)) is not None:
            rooms[recording.is_patient].append(tone)
    return [pool for pool in rooms.values() if pool]


def _prepare(
    recording: Recording,
    samples: Pcm,
    sha256: str,
    recipe: Recipe,
    rooms: list[Floats],
    random: np.random.Generator,
) -> Example:
    call = cut_recording(round_trip(samples, "mulaw"), recipe.segmentation)
    copies = [call]
    for _ in range(recipe.phone_line.copies):
        received, lost = transmit(samples, recipe.phone_line, rooms, random)
        prompted = recording.task == "vowel"
        copies.append(cut_recording(received, recipe.segmentation, lost_packets=lost, vowel_prompted=prompted))
    training = [window for cuts in copies for window in _to_train_on(cuts, recording, recipe, random)]
    return Example(recording, samples, sha256, call, training)


def _to_train_on(
    cuts: Sequence[Cut], recording: Recording, recipe: Recipe, random: np.random.Generator
) -> list[Window]:
    windows = [
        cut
        for cut in cuts
        if isinstance(cut, Window) and recording.task in {None, cut.kind} and cut.kind in recipe.network.kinds
    ]
    if (most := recipe.sampling.most_windows) is None:
        return windows
    shuffled = [windows[index] for index in random.permutation(len(windows))]
    return [window for kind in Kind for window in [each for each in shuffled if each.kind is kind][:most]]

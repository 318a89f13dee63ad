"""Recordings cut into windows by the daemon's own code."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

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


def prepare_examples(recordings: Sequence[Recording], recipe: Recipe) -> list[Example]:
    audio = [read_labelled(recording) for recording in track(recordings, "Reading", len(recordings))]
    rooms = _rooms_by_class(recordings, audio)
    jobs = []
    for recording, samples in zip(recordings, audio, strict=True):
        sha256 = hashlib.sha256(samples.tobytes()).hexdigest()
        random = np.random.default_rng([recipe.seed, int(sha256, 16)])
        offered = [pool[index] for pool in rooms for index in random.integers(len(pool), size=ROOMS_OFFERED // 2)]
        jobs.append(delayed(_prepare)(recording, samples, sha256, recipe, offered, random))
    workers = Parallel(n_jobs=-1 if len(jobs) >= WORTH_WORKERS else 1, return_as="generator", max_nbytes=None)
    return list(track(workers(jobs), "Cutting", len(jobs)))


def read_labelled(recording: Recording) -> Pcm:
    try:
        return read_recording(recording.path, recording.channel)
    except InputError as error:
        # Not the whole path: in some corpora the folders are patients' names.
        raise InputError(f"{recording.path.name} of speaker {recording.speaker}: {error}") from error


def _rooms_by_class(recordings: Sequence[Recording], audio: Sequence[Pcm]) -> list[list[Floats]]:
    """Kept apart, so that both classes' rooms are drawn equally often however few the patients."""
    rooms: dict[bool, list[Floats]] = {False: [], True: []}
    for recording, samples in zip(recordings, audio, strict=True):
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

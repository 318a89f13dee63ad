"""The same calls again, down other lines and with other sounds in them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from ...models.telephone import Floats, Pcm, to_floats, to_pcm
from ..audio.codecs import Codec, round_trip
from ..audio.cutter import Cut, cut_recording
from ..audio.settings import Kind, Segmentation
from ..progress import track
from ..training.examples import WORTH_WORKERS, Example
from ..training.phone_line import add_noise, at_level, room_tone
from .cases import Case, Cases
from .fillers import with_fillers
from .intervals import SEED
from .trial import Judge

Change = Callable[[Pcm], Pcm]
"""From a recording to what arrives. It is sent to a worker process."""
Condition = Mapping[Example, Change]

CODECS: dict[str, Codec] = {"A-law": "alaw", "Opus": "opus", "G.722": "g722", "G.726": "g726"}
QUIETER_DB, QUIETEST_DBFS = 20, -40
QUIETER = f"{QUIETER_DB} dB quieter"
LOUD_ROOM_SNR_DB = 20
# Bounds the memory that waiting windows take.
CALLS_A_ROUND = 1500


def other_lines(cases: Cases) -> dict[str, Condition]:
    changes: dict[str, Change] = {name: partial(round_trip, codec=codec) for name, codec in CODECS.items()}
    examples = [case.example for case in cases]
    return {name: dict.fromkeys(examples, change) for name, change in (changes | {QUIETER: _quieter}).items()}


def distractions(controls: Cases, everyone: Cases) -> dict[str, Condition]:
    """What might make a control sound like a patient."""
    random, vowels = np.random.default_rng(SEED), _held_vowels(everyone)
    tones = ((room_tone(case.example.samples), case.example.samples) for case in everyone.patients)
    rooms = [(tone, _decibels(to_floats(samples)) - _decibels(tone)) for tone, samples in tones if tone is not None]
    given = {case.example: rooms[random.integers(len(rooms))] for case in controls} if rooms else {}
    talkers = [case.example for case in controls if Kind.SPEECH in case.task]

    def fillers(*, alone: bool) -> Condition:
        return {
            each: partial(_hesitant, vowel=vowels.get(each.recording.speaker), seed=int(each.sha256, 16), alone=alone)
            for each in talkers
        }

    return {
        "patients' room noise, at its own level": {
            each: partial(_in_room, tone=tone, snr_db=snr_db) for each, (tone, snr_db) in given.items()
        },
        f"patients' room noise, {LOUD_ROOM_SNR_DB} dB below the voice": {
            each: partial(_in_room, tone=tone, snr_db=LOUD_ROOM_SNR_DB) for each, (tone, _) in given.items()
        },
        "fillers inside sentences": fillers(alone=False),
        "fillers on their own": fillers(alone=True),
    }


def screen_under(judges: Sequence[Judge], conditions: Mapping[str, Condition]) -> dict[str, Cases]:
    total = sum(map(len, conditions.values()))
    screened: dict[str, list[Case]] = defaultdict(list)
    workers = Parallel(n_jobs=-1 if total >= WORTH_WORKERS else 1, max_nbytes=None)
    rounds = (pair for judge in judges for pair in _screen(judge, conditions, workers))
    for name, case in track(rounds, "Other lines and sounds", total):
        screened[name].append(case)
    return {name: Cases(screened[name]) for name in conditions}


def _screen(judge: Judge, conditions: Mapping[str, Condition], workers: Parallel) -> Iterator[tuple[str, Case]]:
    jobs = [(name, each) for each in judge.examples for name, condition in conditions.items() if each in condition]
    for start in range(0, len(jobs), CALLS_A_ROUND):
        names, examples = zip(*jobs[start : start + CALLS_A_ROUND], strict=True)
        calls = workers(
            delayed(_cut)(conditions[name][each], each.samples, judge.manifest.segmentation)
            for name, each in zip(names, examples, strict=True)
        )
        yield from zip(names, judge.cases(list(zip(examples, calls, strict=True))), strict=True)


def _cut(change: Change, samples: Pcm, segmentation: Segmentation) -> list[Cut]:
    return cut_recording(change(samples), segmentation)


def _held_vowels(cases: Cases) -> dict[str, Pcm]:
    """Each speaker's longest window from a vowel test."""
    windows = [
        (case.recording.speaker, window.samples)
        for case in cases
        for window in case.example.windows
        if case.task == window.kind == Kind.VOWEL
    ]
    return dict(sorted(windows, key=lambda pair: len(pair[1])))


def _quieter(samples: Pcm) -> Pcm:
    waveform = to_floats(samples)
    level = _decibels(waveform)
    return round_trip(at_level(waveform, min(level, max(level - QUIETER_DB, QUIETEST_DBFS))), "mulaw")


def _in_room(samples: Pcm, tone: Floats, snr_db: float) -> Pcm:
    return round_trip(to_pcm(add_noise(to_floats(samples), tone, snr_db)), "mulaw")


def _hesitant(samples: Pcm, vowel: Pcm | None, seed: int, *, alone: bool) -> Pcm:
    return round_trip(with_fillers(samples, vowel, np.random.default_rng(seed), alone=alone), "mulaw")


def _decibels(waveform: Floats) -> float:
    return float(20 * np.log10(waveform.std() + 1e-9))

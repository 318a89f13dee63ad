"""What the benchmarks' callers say."""

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from tests.support.calls import g711
from voxscreen.models.telephone import Pcm, samples_in
from voxscreen.pipelines.audio.decoding import AudioFormat, RawDecoder
from voxscreen.pipelines.audio.files import read_recording
from voxscreen.pipelines.audio.settings import Segmentation
from voxscreen.pipelines.audio.stream import StreamCutter
from voxscreen.pipelines.audio.synthetic import SyntheticVoice
from voxscreen.pipelines.audio.windows import Window

TRACKS = 40
SECONDS = 22
PACKET = 160
TURN = samples_in(8)
CORPORA = Path(folder) if (folder := os.environ.get("VOXSCREEN_CORPORA")) else None
VOICES = "LibriSpeech readers" if CORPORA else "synthetic voices, since VOXSCREEN_CORPORA is not set"


@dataclass(frozen=True)
class Track:
    samples: Pcm
    mulaw: list[bytes]
    """In 20 ms packets."""
    completing_packet: dict[float, int]
    """For each window's end, how many packets it takes to know that it is a window."""


@cache
def tracks() -> list[Track]:
    """Turns of 8 s of speech and 8 s of line noise, each starting at another point."""
    random = np.random.default_rng(0)
    if CORPORA:
        voices = [read_recording(path)[:TURN] for path in sorted(CORPORA.glob("librispeech/*.flac"))[-TRACKS:]]
    else:
        voices = [replace(SyntheticVoice(), seed=seed).speech(8) for seed in range(TRACKS)]
    turns = [np.concatenate([voice, random.normal(0, 10, TURN).astype(np.int16)]) for voice in voices]
    return [
        _track(np.resize(np.roll(turn, 2 * TURN * index // TRACKS), samples_in(SECONDS)))
        for index, turn in enumerate(turns)
    ]


def _track(samples: Pcm) -> Track:
    encoded, stream = g711(samples, "mulaw"), StreamCutter(Segmentation(), AudioFormat("mulaw"))
    packets = [encoded[start : start + PACKET] for start in range(0, len(encoded), PACKET)]
    cuts = [(cut, count) for count, packet in enumerate(packets, 1) for cut in stream.write(packet)]
    completing = {cut.end: count for cut, count in cuts if isinstance(cut, Window)}
    return Track(RawDecoder(AudioFormat("mulaw")).decode(encoded), packets, completing)

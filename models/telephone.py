"""The one audio format that everything is scored in, so that one model serves every route."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 8000
FULL_SCALE = 32768

Pcm = NDArray[np.int16]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


def to_floats(samples: Pcm) -> Floats:
    return samples * np.float32(1 / FULL_SCALE)


def to_pcm(waveform: NDArray[np.floating]) -> Pcm:
    return np.clip(np.rint(waveform * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def samples_in(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)

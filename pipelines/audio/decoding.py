"""From the bytes of a live stream to telephone-band samples."""

from functools import cache
from typing import Literal

import av
import numpy as np
import soxr

from ...models.telephone import SAMPLE_RATE, Floats, Pcm, to_floats, to_pcm
from .codecs import open_codec

Encoding = Literal["pcm_s16le", "mulaw", "alaw"]


class Resampler:
    """Any rate to the telephone band. The result does not depend on how the input is split."""

    def __init__(self, sample_rate: int) -> None:
        self._stream = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1) if sample_rate != SAMPLE_RATE else None

    def convert(self, waveform: Floats, *, last: bool = False) -> Pcm:
        # Floats, because soxr dithers integers, and the same call would then score differently each time.
        return to_pcm(self._stream.resample_chunk(waveform, last) if self._stream else waveform)


class RawDecoder:
    """Headerless mono audio, split anywhere: even inside a sample."""

    def __init__(self, encoding: Encoding, sample_rate: int) -> None:
        self._table = None if encoding == "pcm_s16le" else _g711_table(encoding)
        self._resampler = None if sample_rate == SAMPLE_RATE else Resampler(sample_rate)
        self._half_sample = b""
        self.bytes_per_second = sample_rate * (2 if self._table is None else 1)

    def decode(self, payload: bytes, *, last: bool = False) -> Pcm:
        if self._table is None:
            payload = self._half_sample + payload
            whole = len(payload) // 2
            self._half_sample = payload[2 * whole :]
            samples = np.frombuffer(payload, np.dtype("<i2"), whole)
        else:
            samples = self._table.take(np.frombuffer(payload, np.uint8))
        return self._resampler.convert(to_floats(samples), last=last) if self._resampler else samples


@cache
def _g711_table(law: Literal["mulaw", "alaw"]) -> Pcm:
    """G.711 has no state, so FFmpeg's answer for each of the 256 bytes is all of it."""
    (frame,) = open_codec(f"pcm_{law}", "r", SAMPLE_RATE).decode(av.Packet(bytes(range(256))))
    return np.array(frame.to_ndarray()[0], np.int16)

"""From the bytes of a live stream to telephone-band samples."""

from functools import cache
from typing import Literal, NamedTuple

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
        """`last` brings out what the filter still holds, and starts afresh."""
        # Floats, because soxr dithers integers, and the same call would then score differently each time.
        if self._stream is None:
            return to_pcm(waveform)
        samples = to_pcm(self._stream.resample_chunk(waveform, last))
        if last:
            self._stream.clear()
        return samples


class AudioFormat(NamedTuple):
    encoding: Encoding = "pcm_s16le"
    sample_rate: int = SAMPLE_RATE
    channels: int = 1
    channel: int = 1
    """The one of the interleaved channels to listen to, counting from 1."""

    @property
    def frame_bytes(self) -> int:
        return self.channels * (2 if self.encoding == "pcm_s16le" else 1)

    @property
    def bytes_per_second(self) -> int:
        return self.sample_rate * self.frame_bytes


class RawDecoder:
    """Headerless audio, split anywhere: even inside a sample."""

    def __init__(self, audio_format: AudioFormat) -> None:
        self.format = audio_format
        self._table = None if audio_format.encoding == "pcm_s16le" else _g711_table(audio_format.encoding)
        self._resampler = None if audio_format.sample_rate == SAMPLE_RATE else Resampler(audio_format.sample_rate)
        self._remainder = b""

    def decode(self, payload: bytes | bytearray, *, last: bool = False) -> Pcm:
        payload = self._remainder + payload
        whole = len(payload) - len(payload) % self.format.frame_bytes
        self._remainder = payload[whole:]
        codes = np.frombuffer(payload, np.uint8, whole)
        samples: Pcm = codes.view("<i2") if self._table is None else self._table.take(codes)
        samples = samples[self.format.channel - 1 :: self.format.channels]
        return self._resampler.convert(to_floats(samples), last=last) if self._resampler else samples


@cache
def _g711_table(law: Literal["mulaw", "alaw"]) -> Pcm:
    """G.711 has no state, so FFmpeg's answer for each of the 256 bytes is all of it."""
    (frame,) = open_codec(f"pcm_{law}", "r", SAMPLE_RATE).decode(av.Packet(bytes(range(256))))
    return np.array(frame.to_ndarray()[0], np.int16)

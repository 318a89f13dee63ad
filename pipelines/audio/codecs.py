"""Round trips through the codecs of real phone lines."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple, cast

import av
import numpy as np

from ...models.telephone import SAMPLE_RATE, Pcm

Codec = Literal["mulaw", "alaw", "g722", "g726", "opus"]

FRAME_SAMPLES = SAMPLE_RATE // 4


class _Format(NamedTuple):
    ffmpeg_name: str
    sample_rate: int
    bit_rate: int
    delay: int = 0
    """In samples at the telephone rate."""


_FORMATS: dict[Codec, _Format] = {
    "mulaw": _Format("pcm_mulaw", 8000, 64000),
    "alaw": _Format("pcm_alaw", 8000, 64000),
    "g722": _Format("g722", 16000, 64000, delay=11),
    "g726": _Format("g726", 8000, 32000),
    "opus": _Format("libopus", 48000, 20000, delay=52),
}


def open_codec(ffmpeg_name: str, mode: Literal["r", "w"], sample_rate: int) -> av.AudioCodecContext:
    context = cast("av.AudioCodecContext", av.CodecContext.create(ffmpeg_name, mode))
    context.sample_rate, context.layout = sample_rate, "mono"
    return context


def round_trip(samples: Pcm, codec: Codec) -> Pcm:
    """What comes out of the far end: as many samples as went in, at the same times."""
    name, sample_rate, bit_rate, delay = _FORMATS[codec]
    encoder, decoder = open_codec(name, "w", sample_rate), open_codec(name, "r", sample_rate)
    encoder.format, encoder.bit_rate = "s16", bit_rate
    encoder.options = {"application": "voip", "compression_level": "3"} if codec == "opus" else {}
    decoder.options = {"bits_per_coded_sample": str(bit_rate // sample_rate)} if codec == "g726" else {}

    # A little extra carries the last samples through the codec's delay.
    frames = chain(_frames(np.pad(samples, (0, SAMPLE_RATE // 10))), [None])
    # Only the bytes cross a line. What else a packet holds makes some versions of FFmpeg trim the delay themselves.
    packets = (av.Packet(bytes(packet)) for frame in frames for packet in encoder.encode(frame))
    decoded = chain.from_iterable(map(decoder.decode, packets))
    to_telephone = av.AudioResampler("s16", "mono", SAMPLE_RATE, frame_size=SAMPLE_RATE)
    blocks = [block.to_ndarray()[0] for part in chain(decoded, [None]) for block in to_telephone.resample(part)]
    return np.concatenate(blocks).astype(np.int16)[delay : delay + len(samples)]


def _frames(samples: Pcm) -> Iterator[av.AudioFrame]:
    """Short ones: PyAV's resamplers size their buffers by the frame, and hold them until garbage is collected."""
    for start in range(0, len(samples), FRAME_SAMPLES):
        frame = av.AudioFrame.from_ndarray(samples[None, start : start + FRAME_SAMPLES], "s16", "mono")
        frame.sample_rate = SAMPLE_RATE
        yield frame

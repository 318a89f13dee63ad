"""Decodes one audio track of a saved recording, going on past whatever is damaged."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from ...models.telephone import Floats

BLOCK_SAMPLES = 1 << 16
# Less than these is a codec's padding, or a rounded timestamp.
SHORTEST_GAP = 0.1
SHORTEST_SHORTFALL = 1.0


class Track:
    def __init__(self, media: InputContainer, stream: AudioStream) -> None:
        self._media, self._stream = media, stream
        self._seconds = 0.0
        self._breaks = 0
        self._has_errors = self._ends_mid_packet = False

    def stretches(self) -> Iterator[tuple[int, Iterator[Floats]]]:
        """Each unbroken run of one format: its rate, and its blocks of (channels, samples)."""
        for (_, sample_rate, *_), frames in groupby(self._frames(), self._stretch_of):
            yield sample_rate, _blocks(frames)

    @property
    def damage(self) -> str | None:
        """What is wrong with the track, once it has been read."""
        if self._has_errors:
            return "is damaged or cut short"
        if self._ends_mid_packet or self._stated_seconds() - self._seconds > SHORTEST_SHORTFALL:
            return "holds less audio than its header says"
        return None

    def _stated_seconds(self) -> float:
        # Raw AAC states no length, and FFmpeg's guess from the first frames' bit rate can be far out.
        if self._media.format.name == "aac":
            return 0
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        return (self._media.duration or 0) / av.time_base

    def _stretch_of(self, frame: av.AudioFrame) -> tuple[int, int, str, str]:
        return self._breaks, frame.sample_rate, frame.format.name, frame.layout.name

    def _frames(self) -> Iterator[av.AudioFrame]:
        due = None
        for frame in chain.from_iterable(self._decoded_packets()):
            seconds = frame.samples / frame.sample_rate
            self._seconds += seconds
            if (time := frame.time) is not None:
                self._breaks += due is not None and time > due + SHORTEST_GAP
                due = time + seconds
            yield frame

    def _decoded_packets(self) -> Iterator[list[av.AudioFrame]]:
        try:
            for packet in self._media.demux(self._stream):
                self._ends_mid_packet |= packet.is_corrupt
                try:
                    yield self._stream.decode(packet)
                except av.error.DecoderNotFoundError:
                    raise
                except av.FFmpegError:
                    self._has_errors = True
                    self._breaks += 1
        except av.FFmpegError:
            if not self._seconds:
                raise
            self._has_errors = True


def _blocks(frames: Iterable[av.AudioFrame]) -> Iterator[Floats]:
    """Large ones, since codec frames are too small to be worth handling singly."""
    to_planar = av.AudioResampler("fltp", frame_size=BLOCK_SAMPLES)
    for frame in chain(frames, [None]):
        for block in to_planar.resample(frame):
            yield np.nan_to_num(block.to_ndarray().astype(np.float32, copy=False), posinf=0, neginf=0)

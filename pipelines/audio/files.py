"""From a saved recording, in any format that FFmpeg reads, to telephone-band samples."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from ...models.errors import InputError
from ...models.telephone import SAMPLE_RATE, Floats, Pcm, samples_in
from .decoding import Resampler
from .tracks import Track

log = logging.getLogger(__name__)

# Formats that hold their own audio. Playlists and the like would have FFmpeg open other files or addresses.
# CAF is left out because one wrong byte in its header can stall FFmpeg.
CONTAINERS = "wav,w64,aiff,au,flac,mp3,aac,mov,ogg,matroska,asf,amr,gsm,nistsphere,dss"
SUFFIXES = frozenset(
    ".3gp .3gpp .aac .aif .aifc .aiff .amr .au .bwf .dss .flac .gsm .m4a .mka .mkv .mov .mp3 .mp4 .oga .ogg "
    ".opus .rf64 .sph .spx .w64 .wav .wave .weba .webm .wma".split()
)
# Before version 19, PyAV must be told to pass over tags that are not UTF-8. From then on it has no such option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
LONGEST_HOURS = 6
LOWEST_RATE = 4000
# Lossy codecs leave a little difference between channels that were saved as the same.
SAME_CHANNELS_DB = -25
SILENT_CHANNEL_DB = -50
# Stands for lost audio. It is too long for a window or a pause to reach across, so nothing is spliced.
BREAK = np.zeros(samples_in(2.5), np.int16)


def read_recording(
    source: Path | BinaryIO, channel: int | None = None, warn: Callable[[str], None] | None = None
) -> Pcm:
    """The whole recording, or what can be read of a damaged one, which `warn` (or else the log) is told of.

    `channel` counts from 1, through all the audio tracks, and is needed only where the channels differ.
    """
    name = source.name if isinstance(source, Path) else "The recording"
    with _opened(source) as media:
        return _read(media, channel, warn or (lambda damage: log.warning("%s %s", name, damage)))


def read_sample_rate(path: Path, channel: int | None = None) -> int:
    """The rate that the recording is saved at."""
    with _opened(path) as media:
        return _find_channel(media, channel)[0].codec_context.sample_rate or SAMPLE_RATE


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[InputContainer]:
    try:
        with ExitStack() as stack:
            if isinstance(source, Path):
                # Opened here, or FFmpeg would take a name with a colon in it for an address.
                source = file = stack.enter_context(source.open("rb"))
                if not file.peek(1):
                    raise InputError("is empty")
            yield stack.enter_context(av.open(source, "r", options={"format_whitelist": CONTAINERS}, **ANY_TAGS))
    except av.error.DecoderNotFoundError as error:
        raise InputError("is in an audio encoding that cannot be decoded") from error
    except av.FFmpegError as error:
        raise InputError(f"is not audio in a known format, or is damaged or cut short ({error.strerror})") from error
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error


def _read(media: InputContainer, channel: int | None, warn: Callable[[str], None]) -> Pcm:
    stream, index = _find_channel(media, channel)
    track = Track(media, stream)
    parts, length = [], 0
    for part in _convert(track, index, _ChannelComparison() if channel is None else None):
        parts.append(part)
        length += len(part)
        if length > LONGEST_HOURS * 3600 * SAMPLE_RATE:
            raise InputError(f"is longer than the limit of {LONGEST_HOURS} hours")
    if not length:
        raise InputError(track.damage or "holds no audio")
    if track.damage:
        warn(f"{track.damage}; using what could be read")
    return np.concatenate(parts)


def _find_channel(media: InputContainer, channel: int | None) -> tuple[AudioStream, int]:
    """The track that holds `channel`, and its index there."""
    streams = media.streams.audio
    if not streams:
        raise InputError("has no audio track")
    if channel is None:
        if len(streams) > 1:
            raise InputError(
                f"has {len(streams)} audio tracks; say which channel is the patient's with --channel "
                "(counted from 1, through all the tracks)"
            )
        return streams[0], 0
    # A track with no decoder has no known layout, and is left to fail when it is read.
    channels = [
        (stream, index)
        for stream in streams
        for index in range(stream.codec_context.channels if stream.codec_context else 1)
    ]
    if not 1 <= channel <= len(channels):
        raise InputError(f"has no channel {channel}, only {len(channels)}")
    return channels[channel - 1]


def _convert(track: Track, index: int, comparison: "_ChannelComparison | None") -> Iterator[Pcm]:
    for number, (sample_rate, blocks) in enumerate(track.stretches()):
        if sample_rate < LOWEST_RATE:
            raise InputError(f"has a sample rate of {sample_rate} Hz, which is too low to hold a voice")
        if number:
            yield BREAK
        resampler = Resampler(sample_rate)
        for block in blocks:
            if index >= len(block):
                raise InputError("loses the chosen channel part of the way through")
            if comparison:
                comparison.add(block)
            yield resampler.convert(block[index])
        yield resampler.convert(np.zeros(0, np.float32), last=True)
    if comparison:
        comparison.require_same()


class _ChannelComparison:
    def __init__(self) -> None:
        self._energies: dict[int, float] = defaultdict(float)
        self._difference = 0.0

    def add(self, block: Floats) -> None:
        if len(block) > 1:
            for channel, energy in enumerate(np.square(block).sum(axis=1).tolist(), 1):
                self._energies[channel] += energy
            self._difference += float(np.square(block[1:] - block[0]).sum())

    def require_same(self) -> None:
        total = sum(self._energies.values())
        if self._difference > total * 10 ** (SAME_CHANNELS_DB / 10):
            silence = total * 10 ** (SILENT_CHANNEL_DB / 10)
            heard = [channel for channel, energy in self._energies.items() if energy > silence]
            # Even a lone voice is not picked unasked: it may be the clinician's.
            hint = f"only channel {heard[0]} has sound" if len(heard) == 1 else "1 is the left"
            raise InputError(f"has channels that differ; say which is the patient's with --channel ({hint})")

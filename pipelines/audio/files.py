"""From a saved recording, in any format that FFmpeg reads, to telephone-band samples."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from ...models.errors import InputError
from ...models.telephone import SAMPLE_RATE, Floats, Pcm
from .decoding import Resampler

# Formats that hold their own audio. Playlists and the like would have FFmpeg open other files or addresses.
CONTAINERS = "wav,w64,aiff,au,caf,flac,mp3,aac,mov,ogg,matroska,asf,amr,gsm,nistsphere,dss"
SUFFIXES = frozenset(
    ".3gp .aac .aif .aiff .amr .au .caf .dss .flac .gsm .m4a .mka .mkv .mov .mp3 .mp4 .oga .ogg .opus .sph .w64 "
    ".wav .webm .wma".split()
)
LONGEST_HOURS = 6
BLOCK_SAMPLES = 1 << 16
# Lossy codecs leave a little difference between channels that were saved as the same.
SAME_CHANNELS_DB = -25


def read_recording(source: Path | BinaryIO, channel: int | None = None) -> Pcm:
    """The whole recording. `channel` counts from 1, and is needed only where the channels differ."""
    try:
        if isinstance(source, Path):
            # Opened here, or FFmpeg would take a name with a colon in it for an address.
            with source.open("rb") as file:
                return read_recording(file, channel)
        with av.open(source, "r", options={"format_whitelist": CONTAINERS}, metadata_errors="ignore") as media:
            return _read(media, channel)
    except av.FFmpegError as error:
        raise InputError(f"not a readable recording ({error.strerror})") from error
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error


def _read(media: InputContainer, channel: int | None) -> Pcm:
    if not media.streams.audio:
        raise InputError("has no audio track")
    resampler, parts = None, []
    length, energy, difference = 0, 0.0, 0.0
    for block, sample_rate in _blocks(media):
        if channel is not None and not 1 <= channel <= len(block):
            raise InputError(f"has no channel {channel}, only {len(block)}")
        if channel is None and len(block) > 1:
            energy += float(np.square(block).sum())
            difference += float(np.square(block[1:] - block[0]).sum())
        resampler = resampler or Resampler(sample_rate)
        parts.append(resampler.convert(np.nan_to_num(block[(channel or 1) - 1])))
        length += len(parts[-1])
        if length > LONGEST_HOURS * 3600 * SAMPLE_RATE:
            raise InputError(f"is longer than the limit of {LONGEST_HOURS} hours")
    if resampler is None:
        raise InputError("holds no audio")
    if difference > energy * 10 ** (SAME_CHANNELS_DB / 10):
        raise InputError("has channels that differ; say which is the patient's with --channel (1 is the left)")
    return np.concatenate([*parts, resampler.convert(np.zeros(0, np.float32), last=True)])


def _blocks(media: InputContainer) -> Iterator[tuple[Floats, int]]:
    """Large blocks of (channels, samples), since codec frames are too small to be worth handling singly."""
    to_planar = av.AudioResampler("fltp", frame_size=BLOCK_SAMPLES)
    for frame in chain(media.decode(audio=0), [None]):
        for block in to_planar.resample(frame):
            yield block.to_ndarray().astype(np.float32, copy=False), block.sample_rate

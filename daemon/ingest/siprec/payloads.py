"""The codecs of RTP payloads."""

from typing import NamedTuple

import av

from ....pipelines.audio.codecs import open_codec
from ....pipelines.audio.decoding import AudioFormat

OPUS_CONFIGURATION_BITS = 0xFC
LONGEST_CONCEALED_SECONDS = 0.1


class Codec(NamedTuple):
    clock_rate: int
    audio_format: AudioFormat
    """Of what `PayloadDecoder` gives."""
    ffmpeg_name: str | None = None
    """None where the call's own decoder takes the payload as it is."""


CODECS = {
    "pcmu": Codec(8000, AudioFormat("mulaw")),
    "pcma": Codec(8000, AudioFormat("alaw")),
    "g722": Codec(8000, AudioFormat(sample_rate=16000), "g722"),  # the clock is half its rate (RFC 3551 4.5.2)
    "opus": Codec(48000, AudioFormat(sample_rate=48000), "libopus"),
}


class PayloadDecoder:
    def __init__(self, codec: Codec) -> None:
        self.codec = codec
        self._context = (
            open_codec(codec.ffmpeg_name, "r", codec.audio_format.sample_rate) if codec.ffmpeg_name else None
        )

    def decode(self, payload: bytes) -> bytes:
        """Nothing, if the payload is damaged. An empty one must not reach FFmpeg, to which it means the end."""
        if self._context is None or not payload:
            return payload
        try:
            frames = self._context.decode(av.Packet(payload))
        except av.FFmpegError:
            return b""
        return b"".join(bytes(frame.planes[0])[: 2 * frame.samples] for frame in frames)

    def conceal(self, seconds: float, following: bytes) -> bytes:
        """Opus's own stand-in for a short loss, or nothing. It is asked for with an empty frame (RFC 6716 3.2.1).

        Without it, the frames after the loss come out distorted too.
        """
        if self.codec is not CODECS["opus"] or not following or seconds > LONGEST_CONCEALED_SECONDS:
            return b""
        wanted, audio = 2 * round(seconds * self.codec.audio_format.sample_rate), b""
        while len(audio) < wanted:
            if not (frame := self.decode(bytes([following[0] & OPUS_CONFIGURATION_BITS]))):
                return b""
            audio += frame
        return audio[:wanted]

    def ticks(self, audio: bytes) -> int:
        return len(audio) * self.codec.clock_rate // self.codec.audio_format.bytes_per_second

"""One stream's datagrams in, audio placed by its timestamps out."""

import math
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pylibsrtp
from aiortc.rtp import RTP_HEADER_LENGTH, RtpPacket, is_rtcp

from ....models.errors import InputError
from ....pipelines.screening.results import Reason
from ..signals import End, Gap, Signal
from .jitter import JitterBuffer, Restart, distance
from .payloads import Codec, PayloadDecoder
from .sdp import Stream
from .srtp import Crypto

# Long enough that what is on either side is never joined.
BREAK = Gap(0.5)
LONGEST_GAP_SECONDS = 600
SHORTEST_GAP_SECONDS = 0.002
# A codec conceals its own losses best. Beyond this much in about two seconds, the quality gate must see them.
MOST_HIDDEN_LOSS_SECONDS, LOSS_MEMORY = 0.14, 0.99
MOST_UNUSABLE = 50
# Two senders on one port take turns. A transfer's old and new senders overlap for less than this.
MOST_TURNS, TURN_MEMORY, TURNS_PER_TAKEOVER = 30, 0.98, 10


class Timeline:
    """Decodes packets that are in order. Comfort noise and DTMF events are not voice, and leave a gap."""

    def __init__(self) -> None:
        self.codecs: Mapping[int, Codec] = {}
        self._decoder: PayloadDecoder | None = None
        self._due: int | None = None
        self._has_begun = False
        self._lost_seconds = 0.0

    def place(self, packet: RtpPacket) -> Iterator[Signal]:
        if (codec := self.codecs.get(packet.payload_type)) is None:
            return
        if self._decoder is None or self._decoder.codec != codec:
            self._decoder, self._due = PayloadDecoder(codec), None
            yield codec.audio_format
        late = math.inf if self._due is None else distance(packet.timestamp, self._due, 32) / codec.clock_rate
        is_gap = SHORTEST_GAP_SECONDS < late < LONGEST_GAP_SECONDS
        concealed = self._decoder.conceal(late, packet.payload) if is_gap else b""
        if not (audio := self._decoder.decode(packet.payload)):
            return
        self._lost_seconds = self._lost_seconds * LOSS_MEMORY + (late if concealed else 0)
        if is_gap:
            yield concealed if concealed and self._lost_seconds <= MOST_HIDDEN_LOSS_SECONDS else Gap(late)
        elif self._has_begun and abs(late) > BREAK.seconds:
            yield BREAK
        self._due, self._has_begun = packet.timestamp + self._decoder.ticks(audio), True
        yield audio

    def restart(self) -> None:
        self._decoder = None


class Receiver:
    def __init__(self) -> None:
        self._stream: Stream | None = None
        self._crypto: Crypto | None = None
        self._srtp: pylibsrtp.Session | None = None
        self._buffer, self._timeline = JitterBuffer(), Timeline()
        self._unusable = 0
        self._last_ssrc, self._turns = 0, 0.0

    def configure(self, stream: Stream) -> None:
        """An offer that repeats the key keeps the SRTP session, which holds the roll-over count."""
        if (stream.crypto and stream.crypto.key) != (self._crypto and self._crypto.key):
            self._srtp = stream.crypto.session() if stream.crypto else None
        self._stream, self._crypto, self._timeline.codecs = stream, stream.crypto, stream.codecs

    def receive(self, datagram: bytes) -> Iterator[Signal | Restart]:
        if (packet := self._read(datagram)) is None:
            return
        is_voice = packet.payload_type in self._timeline.codecs
        if is_voice and self._is_mixed(packet):
            yield End(Reason.MIXED_AUDIO)
        yield from self._place(self._buffer.add(packet, is_voice=is_voice))

    def discard(self, datagrams: Sequence[bytes]) -> None:
        """SRTP must still count the sequence's wraps, in case this stream becomes the patient's. One packet will do."""
        if self._srtp and datagrams:
            self._unprotect(datagrams[0])

    def drain(self) -> Iterator[Signal | Restart]:
        return self._place(self._buffer.drain())

    def resume(self, *, is_new_call: bool) -> None:
        """After a hold or a transfer. A call that has only just begun does not begin again at a new SSRC."""
        if is_new_call:
            self._buffer = JitterBuffer()
        self._timeline.restart()

    def _place(self, released: Iterable[RtpPacket | Restart]) -> Iterator[Signal | Restart]:
        for item in released:
            if isinstance(item, Restart):
                self._timeline.restart()
                self._turns += TURNS_PER_TAKEOVER * item.is_new_source
                yield item
            else:
                yield from self._timeline.place(item)

    def _read(self, datagram: bytes) -> RtpPacket | None:
        if len(datagram) <= RTP_HEADER_LENGTH or datagram[0] >> 6 < 1 or is_rtcp(datagram):
            return None  # keep-alives, by any of the methods of RFC 6263
        packet = self._unprotect(datagram)
        if packet and self._stream and packet.payload_type in self._stream.encodings:
            self._unusable = 0
            return packet
        self._unusable += 1
        if self._unusable == MOST_UNUSABLE:
            raise InputError("The RTP is malformed, or has a payload type or SRTP key that was not offered.")
        return None

    def _unprotect(self, datagram: bytes) -> RtpPacket | None:
        try:
            if self._srtp and self._crypto:
                datagram = self._srtp.unprotect(self._crypto.without_mki(datagram))
            return RtpPacket.parse(datagram)
        except (pylibsrtp.Error, ValueError, struct.error):
            return None

    def _is_mixed(self, packet: RtpPacket) -> bool:
        self._turns = self._turns * TURN_MEMORY + (packet.ssrc != self._last_ssrc)
        self._last_ssrc = packet.ssrc
        return len(packet.csrc) > 1 or self._turns > MOST_TURNS

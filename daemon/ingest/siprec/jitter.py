"""Puts RTP packets back in order, and notices when their source changes (RFC 3550 A.1)."""

from collections.abc import Iterator
from typing import NamedTuple

from aiortc.rtp import RtpPacket

# In packets. Only a hole makes audio wait.
DEPTH = 10
PROBATION = 4
MOST_DROPOUT, MOST_MISORDER = 3000, 100


class Restart(NamedTuple):
    """What follows has no relation in sequence or time to what went before."""

    is_new_source: bool


def distance(later: int, earlier: int, bits: int) -> int:
    """Between two counters that wrap around. Negative if `later` is in fact earlier."""
    half = 1 << (bits - 1)
    return (later - earlier + half) % (2 * half) - half


class JitterBuffer:
    """A new SSRC, or a jump in sequence, is believed once a few packets agree. They are kept until then."""

    def __init__(self) -> None:
        self._ssrc: int | None = None
        self._next = 0
        self._waiting: dict[int, RtpPacket] = {}
        self._candidates: list[RtpPacket] = []

    def add(self, packet: RtpPacket, *, is_voice: bool) -> Iterator[RtpPacket | Restart]:
        ahead = distance(packet.sequence_number, self._next, 16)
        if packet.ssrc == self._ssrc and -MOST_MISORDER < ahead < MOST_DROPOUT:
            if ahead >= 0:
                self._candidates.clear()
                self._waiting[self._next + ahead] = packet
                yield from self._release(DEPTH)
        elif is_voice:  # some gateways send their DTMF under an SSRC of its own
            yield from self._consider(packet)

    def drain(self) -> Iterator[RtpPacket]:
        """Stop waiting for what is missing."""
        return self._release(0)

    def _release(self, most_waiting: int) -> Iterator[RtpPacket]:
        while self._next in self._waiting or len(self._waiting) > most_waiting:
            number = min(self._waiting)
            self._next = number + 1
            yield self._waiting.pop(number)

    def _consider(self, packet: RtpPacket) -> Iterator[RtpPacket | Restart]:
        def offset(other: RtpPacket) -> int:
            return distance(other.sequence_number, packet.sequence_number, 16)

        agreeing = [
            each for each in self._candidates if each.ssrc == packet.ssrc and 0 < abs(offset(each)) < MOST_MISORDER
        ]
        self._candidates = [*agreeing, packet]
        if len(self._candidates) < PROBATION:
            return
        yield from self.drain()
        if self._ssrc is not None:
            yield Restart(is_new_source=packet.ssrc != self._ssrc)
        self._waiting = {packet.sequence_number + offset(each): each for each in self._candidates}
        self._ssrc, self._next, self._candidates = packet.ssrc, min(self._waiting), []
        yield from self._release(DEPTH)

"""A session's streams: their ports, their keys, and the answer that names them."""

import asyncio
import secrets
from dataclasses import dataclass, field

from ....config.routes import Siprec
from ..listeners import Doorkeeper
from .ports import NoPortError, RtpPort
from .rtp import Receiver
from .sdp import Accepted, Stream, write_answer
from .srtp import Crypto

# Longer than the time between two packets.
LISTEN_SECONDS = 0.05
MOST_MOVES = 10


@dataclass
class Line:
    stream: Stream
    port: RtpPort
    receiver: Receiver = field(default_factory=Receiver)
    own_crypto: Crypto | None = None
    """SDES wants a key in the answer, though nothing is ever sent with it."""

    def configure(self, stream: Stream) -> None:
        self.stream = stream
        self.receiver.configure(stream)
        theirs, ours = stream.crypto, self.own_crypto
        if not (theirs and ours and (theirs.tag, theirs.suite) == (ours.tag, ours.suite)):
            self.own_crypto = theirs and theirs.with_new_key()


class Media:
    def __init__(self, settings: Siprec, door: Doorkeeper) -> None:
        self.lines: dict[int, Line] = {}
        """The accepted streams, by their place in the offer. Each keeps its port through later offers."""
        self._settings, self._door = settings, door
        self._streams: list[Stream] = []
        self._origin, self._version = secrets.randbits(31), 0
        self._answer = ""

    @property
    def labels(self) -> list[str]:
        return [stream.label for stream in self._streams if stream.kind == "audio"]

    @property
    def is_sending(self) -> bool:
        return any(line.stream.is_sending for line in self.lines.values())

    def line_of(self, label: str | None) -> Line | None:
        return next((line for line in self.lines.values() if line.stream.label == label), None)

    async def negotiate(self, streams: list[Stream], *, plain_text: bool) -> None:
        usable = {place: stream for place, stream in enumerate(streams) if stream.is_usable(plain_text=plain_text)}
        added = usable.keys() - self.lines.keys()
        for place in self.lines.keys() - usable.keys():
            self.lines.pop(place).port.close()
        for place, stream in usable.items():
            if place in added:
                self.lines[place] = Line(stream, RtpPort(self._settings, self._door))
            self.lines[place].configure(stream)
        self._streams = streams
        await self._move_to_quiet_ports([self.lines[place] for place in added])

    def answer(self, patient_label: str | None) -> str:
        """Its version rises only when it differs from the last (RFC 3264 8)."""
        if self._write(patient_label) != self._answer:
            self._version += 1
            self._answer = self._write(patient_label)
        return self._answer

    def close(self) -> None:
        while self.lines:
            self.lines.popitem()[1].port.close()

    async def _move_to_quiet_ports(self, lines: list[Line]) -> None:
        """What reaches a port before it is named in an answer is another call's: one that a restart has forgotten."""
        for _ in range(MOST_MOVES):
            if not lines:
                return
            await asyncio.sleep(LISTEN_SECONDS)
            lines = [line for line in lines if line.port.take()]
            for line in lines:
                taken, line.port = line.port, RtpPort(self._settings, self._door)
                taken.close()
        raise NoPortError

    def _write(self, patient_label: str | None) -> str:
        wants_all = patient_label is None or self._settings.other_streams == "discard"
        accepted = [
            Accepted(line.port.number, line.own_crypto, wants_all or line.stream.label == patient_label)
            if line
            else None
            for line in map(self.lines.get, range(len(self._streams)))
        ]
        return write_answer(self._streams, accepted, self._settings.address, f"{self._origin} {self._version}")

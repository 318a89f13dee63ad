"""A session's streams: their ports, their keys, and the answer that names them."""

import secrets
from dataclasses import dataclass, field

from ....config.routes import Siprec
from ..listeners import Doorkeeper
from .ports import RtpPort
from .rtp import Receiver
from .sdp import Accepted, Stream, write_answer
from .srtp import Crypto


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

    def line_of(self, label: str | None) -> Line | None:
        return next((line for line in self.lines.values() if line.stream.label == label), None)

    def negotiate(self, streams: list[Stream], *, plain_text: bool) -> None:
        usable = {place: stream for place, stream in enumerate(streams) if stream.is_usable(plain_text=plain_text)}
        for place in self.lines.keys() - usable.keys():
            self.lines.pop(place).port.close()
        for place, stream in usable.items():
            if place not in self.lines:
                self.lines[place] = Line(stream, RtpPort(self._settings, self._door))
            self.lines[place].configure(stream)
        self._streams = streams

    def answer(self, patient_label: str | None) -> str:
        """Its version rises only when it differs from the last (RFC 3264 8)."""
        if self._write(patient_label) != self._answer:
            self._version += 1
            self._answer = self._write(patient_label)
        return self._answer

    def close(self) -> None:
        self.negotiate([], plain_text=False)

    def _write(self, patient_label: str | None) -> str:
        wants_all = patient_label is None or self._settings.other_streams == "discard"
        accepted = [
            Accepted(line.port.number, line.own_crypto, wants_all or line.stream.label == patient_label)
            if line
            else None
            for line in map(self.lines.get, range(len(self._streams)))
        ]
        return write_answer(self._streams, accepted, self._settings.address, f"{self._origin} {self._version}")

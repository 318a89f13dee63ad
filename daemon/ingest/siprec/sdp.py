"""The sender's offer, and a receive-only answer to it (RFC 3264)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address

from ....models.errors import InputError
from .payloads import CODECS, Codec
from .srtp import Crypto

MOST_STREAMS = 8
STATIC_TYPES = {0: "PCMU/8000", 8: "PCMA/8000", 9: "G722/8000", 13: "CN/8000", 19: "CN/8000"}
NOT_VOICE = ("cn", "telephone-event")
PLAIN_PROFILES, SECURE_PROFILES = ("RTP/AVP", "RTP/AVPF"), ("RTP/SAVP", "RTP/SAVPF")
DIRECTIONS = ("sendonly", "sendrecv", "recvonly", "inactive")

_MEDIA = re.compile(r"m=(\S+) +(\d{1,5})(?:/\d+)? +(\S+) +(\S.*)", re.ASCII)
_RTPMAP = re.compile(r"a=rtpmap: ?(\d{1,3}) +(\S+)", re.ASCII)


@dataclass(frozen=True)
class Stream:
    """One m-line of an offer."""

    kind: str
    port: int
    profile: str
    formats: tuple[str, ...]
    encodings: dict[int, str]
    """The payload types that are understood, in the sender's order of preference."""
    label: str
    is_sending: bool
    crypto: Crypto | None

    @property
    def codecs(self) -> dict[int, Codec]:
        return {number: CODECS[_name(text)] for number, text in self.encodings.items() if _name(text) in CODECS}

    def is_usable(self, *, plain_text: bool) -> bool:
        profiles = PLAIN_PROFILES + SECURE_PROFILES if self.crypto else PLAIN_PROFILES if plain_text else ()
        return self.kind == "audio" and self.port != 0 and self.profile in profiles and bool(self.codecs)


@dataclass(frozen=True)
class Accepted:
    port: int
    crypto: Crypto | None
    is_wanted: bool


def parse_offer(text: str) -> list[Stream]:
    session, *sections = (
        [line.strip() for line in section.splitlines()] for section in re.split(r"(?m)^(?=m=)", text.strip())
    )
    if "v=0" not in session or len(sections) > MOST_STREAMS:
        raise InputError(f"The offer is not SDP with at most {MOST_STREAMS} streams.")
    return [_stream(position, lines, session) for position, lines in enumerate(sections, 1)]


def write_answer(
    streams: Sequence[Stream], accepted: Sequence[Accepted | None], address: IPv4Address | IPv6Address, origin: str
) -> str:
    """Every m-line is answered, in order. `origin` is the session's id and version."""
    connection = f"IN IP{address.version} {address}"
    lines = ["v=0", f"o=voxscreen {origin} {connection}", "s=-", f"c={connection}", "t=0 0"]
    for stream, terms in zip(streams, accepted, strict=True):
        lines += _accept(stream, terms) if terms else [f"m={stream.kind} 0 {stream.profile} {stream.formats[0]}"]
        lines.append(f"a=label:{stream.label}")
    return "\r\n".join([*lines, ""])


def _accept(stream: Stream, terms: Accepted) -> list[str]:
    # Every codec that can be decoded, since the sender forks whichever the call happens to use.
    return [
        f"m=audio {terms.port} {stream.profile} {' '.join(map(str, stream.encodings))}",
        *(f"a=rtpmap:{number} {encoding}" for number, encoding in stream.encodings.items()),
        *([terms.crypto.line] if terms.crypto else []),
        "a=recvonly" if stream.is_sending and terms.is_wanted else "a=inactive",
    ]


def _stream(position: int, lines: list[str], session: list[str]) -> Stream:
    if not (media := _MEDIA.fullmatch(lines[0])):
        raise InputError("An m-line of the offer cannot be read.")
    formats = tuple(media[4].split())
    named = STATIC_TYPES | {int(found[1]): found[2] for found in map(_RTPMAP.match, lines) if found}
    offered = {int(number): named[int(number)] for number in formats if number in map(str, named)}
    labels = [line.removeprefix("a=label:").strip() for line in lines if line.startswith("a=label:")]
    directions = [line[2:] for line in lines + session if line.removeprefix("a=") in DIRECTIONS]
    return Stream(
        kind=media[1],
        port=int(media[2]),
        profile=media[3],
        formats=formats,
        encodings={number: text for number, text in offered.items() if _name(text) in {*CODECS, *NOT_VOICE}},
        label=labels[0] if labels else str(position),
        is_sending=not directions or directions[0].startswith("send"),
        crypto=next(filter(None, map(Crypto.parse, lines)), None),
    )


def _name(encoding: str) -> str:
    return encoding.partition("/")[0].lower()

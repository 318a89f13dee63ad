"""SIP messages (RFC 3261): framing, the requests that come, and the responses to them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus

from sipmessage import Headers, Message, Request, Response

from ....models.errors import InputError

LONGEST_MESSAGE = 1 << 16
DEFAULT_PORT = 5060
BLANK_LINE = b"\r\n\r\n"
COPIED_HEADERS = ("Via", "Record-Route", "From", "To", "Call-ID", "CSeq")
PHRASES = {
    100: "Trying",
    420: "Bad Extension",
    481: "Call/Transaction Does Not Exist",
    487: "Request Terminated",
    488: "Not Acceptable Here",
}

_CONTENT_LENGTH = re.compile(rb"\r\n(?:content-length|l)[ \t]*:\s*(\d{1,12})\s*\r\n", re.IGNORECASE)
_FOLD = re.compile(rb"\r\n[ \t]+")
_SPACE_BEFORE_COLON = re.compile(rb"(\r\n[\w-]+)[ \t]+:")
_TAG = re.compile(r";\s*tag\s*=\s*([^;\s]+)", re.IGNORECASE)
_RPORT = re.compile(r";\s*rport(?=\s*(?:;|$))", re.IGNORECASE)
_SENT_BY_PORT = re.compile(r"[^;]*:\s*(\d{1,5})\s*(?:;|$)")


class Framer:
    """Splits a TCP or TLS stream into messages. A keep-alive comes out as a blank line (RFC 5626 3.5.1)."""

    def __init__(self) -> None:
        self._unread = b""
        self._to_skip = 0

    def feed(self, data: bytes) -> Iterator[bytes]:
        self._unread += data
        while message := self._next():
            yield message

    def _next(self) -> bytes | None:
        self._to_skip -= len(self._take(self._to_skip))
        if self._unread.startswith(BLANK_LINE):
            return self._take(len(BLANK_LINE))
        if not BLANK_LINE.startswith(self._unread):
            self._unread = self._unread.removeprefix(b"\r\n")
        head_length = self._unread.find(BLANK_LINE, 0, LONGEST_MESSAGE) + len(BLANK_LINE)
        if head_length < len(BLANK_LINE):
            if len(self._unread) >= LONGEST_MESSAGE:
                raise InputError("A SIP message's headers have no end.")
            return None
        declared = _CONTENT_LENGTH.search(self._unread, 0, head_length)
        length = int(declared[1]) if declared else 0
        if length > LONGEST_MESSAGE:
            # Other calls share the connection, so only this request is lost: it comes out with its body missing.
            self._to_skip = length
            return self._take(head_length)
        return self._take(head_length + length) if len(self._unread) >= head_length + length else None

    def _take(self, length: int) -> bytes:
        taken, self._unread = self._unread[:length], self._unread[length:]
        return taken


@dataclass(frozen=True)
class SipRequest:
    method: str
    sequence: int
    headers: Headers
    body: bytes
    is_whole: bool

    def header(self, name: str) -> str:
        return self.headers.get(name) or ""

    def options(self, name: str) -> set[str]:
        return {word.strip().lower() for value in self.headers.getlist(name) for word in value.split(",")} - {""}

    @property
    def dialog(self) -> tuple[str, str | None]:
        return self.header("Call-ID"), _tag(self.header("From"))

    @property
    def to_tag(self) -> str | None:
        return _tag(self.header("To"))

    def reply_port(self, source_port: int) -> int:
        """Over UDP. Some gateways send from one port and listen on another (RFC 3261 18.2.2, RFC 3581)."""
        via = self.header("Via").partition(",")[0]
        if _RPORT.search(via):
            return source_port
        stated = _SENT_BY_PORT.match(via)
        return int(stated[1]) if stated and 0 < int(stated[1]) < 1 << 16 else DEFAULT_PORT

    def response(
        self, code: int, source: tuple[str, int], to_tag: str, headers: Mapping[str, str], body: bytes = b""
    ) -> bytes:
        response = Response(code, PHRASES.get(code) or HTTPStatus(code).phrase, body)
        for name in COPIED_HEADERS:
            response.headers.setlist(name, list(self.headers.getlist(name)))
        first, *rest = self.headers.getlist("Via")
        via, comma, others = first.partition(",")
        via = _RPORT.sub(f";rport={source[1]}", via.rstrip()) + f";received={source[0]}"
        response.headers.setlist("Via", [via + comma + others, *rest])
        if not self.to_tag:
            response.headers.set("To", f"{self.header('To')};tag={to_tag}")
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            response.headers.set(name, value)
        return bytes(response)


def parse_request(data: bytes) -> SipRequest | None:
    """None for a response or a keep-alive. Addresses are left as text, since they are only ever sent back."""
    if not data.strip(b"\r\n\0"):
        return None
    head, blank_line, body = data.lstrip(b"\r\n").partition(BLANK_LINE)
    head = _SPACE_BEFORE_COLON.sub(rb"\1:", _FOLD.sub(b" ", head)).decode(errors="replace").encode()
    try:
        message = Message.parse(head + blank_line)
        if not isinstance(message, Request):
            return None
        sequence, length = message.cseq.sequence, message.content_length
    except (ValueError, KeyError):
        raise InputError("A SIP request cannot be read.") from None
    if not all(map(message.headers.get, ("Via", "From", "To", "Call-ID"))):
        raise InputError("A SIP request lacks Via, From, To or Call-ID.")
    return SipRequest(message.method, sequence, message.headers, body[:length], 0 <= (length or 0) <= len(body))


def _tag(address: str) -> str | None:
    found = _TAG.search(address.rpartition(">")[2])
    return found[1] if found else None

"""The parts of a SIPREC request's body (RFC 7866 9)."""

from email import message_from_bytes
from typing import NamedTuple

from ....models.errors import InputError

SDP = "application/sdp"
METADATA = ("application/rs-metadata", "application/rs-metadata+xml")


class Body(NamedTuple):
    sdp: str | None
    metadata: bytes | None


def parse_body(content_type: str, body: bytes) -> Body:
    """Other parts, such as Cisco's GTD, are ignored. So is the lack of a closing boundary."""
    try:
        parts = list(message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body).walk())
    except (RecursionError, ValueError):
        raise InputError("The multipart body cannot be read.") from None
    if body and parts[0].get_content_maintype() == "multipart" and not parts[0].is_multipart():
        raise InputError("The multipart body lacks its boundary.")
    sdp = metadata = None
    for part in parts:
        content = part.get_payload(decode=True)
        if not (isinstance(content, bytes) and content.strip()):
            continue
        if part.get_content_type() == SDP:
            sdp = content.decode(errors="replace")
        elif part.get_content_type() in METADATA or part.get_content_disposition() == "recording-session":
            metadata = content.strip()
    return Body(sdp, metadata)

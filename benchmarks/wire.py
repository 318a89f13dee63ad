"""Each route's bytes, made ahead of time, so that one core can play hundreds of calls."""

import base64
import json
import socket
import struct
import uuid
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.tracks import PACKET, Track
from tests.support.processes import TOKEN
from voxscreen.config.routes import Twilio
from voxscreen.daemon.ingest.twilio import signature

TWILIO = Twilio(
    patient="tapped",
    auth_token=TOKEN,
    public_url="wss://bench.invalid/v1/twilio",
    signature_is_enough=True,
    consent_collected=True,
)
TEXT, BINARY = 0x81, 0x82
LONGEST_SHORT_FRAME = 125
STREAM_SID = "MZ" + "0" * 32


class Wire(NamedTuple):
    open: Callable[[socket.socket, str], None]
    frames: Callable[[Track], list[bytes]]


def _frame(kind: int, payload: bytes) -> bytes:
    """Masked with zeros. The server still does the work of unmasking."""
    size = len(payload)
    length = bytes([0x80 | size]) if size <= LONGEST_SHORT_FRAME else struct.pack("!BH", 0xFE, size)
    return bytes([kind]) + length + bytes(4) + payload


def _text(message: dict) -> bytes:
    return _frame(TEXT, json.dumps(message, separators=(",", ":")).encode())


def _upgrade(link: socket.socket, path: str, header: str) -> None:
    link.sendall(
        f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n{header}\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
    )
    if not (reply := link.recv(4096)).startswith(b"HTTP/1.1 101"):
        raise ConnectionError(reply)


def _open_twilio(link: socket.socket, call_id: str) -> None:
    _upgrade(link, "/v1/twilio", f"X-Twilio-Signature: {signature(TWILIO, TWILIO.public_url)}")
    start = {"streamSid": STREAM_SID, "callSid": call_id, "tracks": ["inbound"]}
    link.sendall(_text({"event": "connected"}) + _text({"event": "start", "start": start}))


def _twilio_frames(track: Track) -> list[bytes]:
    def message(count: int, packet: bytes) -> dict:
        payload = base64.b64encode(packet).decode()
        media = {"track": "inbound", "chunk": str(count + 1), "timestamp": str(20 * count), "payload": payload}
        return {"event": "media", "sequenceNumber": str(count + 2), "media": media, "streamSid": STREAM_SID}

    return [_text(message(count, packet)) for count, packet in enumerate(track.mulaw)]


def _open_stream(link: socket.socket, call_id: str) -> None:
    _upgrade(link, "/v1/stream", f"Authorization: Bearer {TOKEN}")
    link.sendall(
        _text({"type": "start", "encoding": "mulaw", "sample_rate": 8000, "consent": True, "call_id": call_id})
    )


WIRES = {
    "twilio": Wire(_open_twilio, _twilio_frames),
    "websocket": Wire(_open_stream, lambda track: [_frame(BINARY, packet) for packet in track.mulaw]),
    "audiosocket": Wire(
        lambda link, call_id: link.sendall(b"\x01\x00\x10" + uuid.UUID(call_id).bytes),
        lambda track: [b"\x10\x01\x40" + packet.tobytes() for packet in track.samples.reshape(-1, PACKET)],
    ),
}

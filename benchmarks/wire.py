"""Each route's bytes, made ahead of time, so that one core can play hundreds of calls."""

import base64
import json
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from http import HTTPStatus
from typing import NamedTuple

from benchmarks.tracks import PACKET, Track
from tests.support import phones, rtp, sip
from tests.support.processes import TOKEN
from voxscreen.config.routes import Twilio
from voxscreen.daemon.ingest.siprec.srtp import Crypto
from voxscreen.daemon.ingest.twilio import signature

Send = Callable[[bytes], object]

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
BEARER = f"Authorization: Bearer {TOKEN}"


class Wire(NamedTuple):
    call: Callable[[socket.socket, str], AbstractContextManager[Send]]
    """Places a call with this id over a new connection."""
    frames: Callable[[Track], list[bytes]]


def _frame(kind: int, payload: bytes) -> bytes:
    """Masked with zeros. The server still does the work of unmasking."""
    size = len(payload)
    length = bytes([0x80 | size]) if size <= LONGEST_SHORT_FRAME else struct.pack("!BH", 0xFE, size)
    return bytes([kind]) + length + bytes(4) + payload


def _text(message: dict) -> bytes:
    return _frame(TEXT, json.dumps(message, separators=(",", ":")).encode())


def _websocket(path: str, start: Callable[[str], bytes], header: str = BEARER) -> Callable:
    @contextmanager
    def call(link: socket.socket, call_id: str) -> Iterator[Send]:
        link.sendall(
            f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n{header}\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        if not (reply := link.recv(4096)).startswith(b"HTTP/1.1 101"):
            raise ConnectionError(reply)
        link.sendall(start(call_id))
        yield link.sendall

    return call


def _twilio_start(call_id: str) -> bytes:
    start = {"streamSid": STREAM_SID, "callSid": call_id, "tracks": ["inbound"]}
    return _text({"event": "connected"}) + _text({"event": "start", "start": start})


def _twilio_frames(track: Track) -> list[bytes]:
    def message(count: int, packet: bytes) -> dict:
        payload = base64.b64encode(packet).decode()
        media = {"track": "inbound", "chunk": str(count + 1), "timestamp": str(20 * count), "payload": payload}
        return {"event": "media", "sequenceNumber": str(count + 2), "media": media, "streamSid": STREAM_SID}

    return [_text(message(count, packet)) for count, packet in enumerate(track.mulaw)]


def _stream_start(call_id: str) -> bytes:
    return _text({"type": "start", "encoding": "mulaw", "sample_rate": 8000, "consent": True, "call_id": call_id})


def _pbx(route: str) -> Wire:
    return Wire(
        _websocket(f"/v1/{route}", lambda call_id: _frame(TEXT, phones.STARTS[route](call_id).encode())),
        lambda track: [_frame(BINARY, packet) for packet in phones.pieces(track.samples, 2 * PACKET)],
    )


@contextmanager
def _audiosocket(link: socket.socket, call_id: str) -> Iterator[Send]:
    link.sendall(phones.audiosocket_start(call_id))
    yield link.sendall


@contextmanager
def _siprec(link: socket.socket, call_id: str) -> Iterator[Send]:
    """Both legs arrive, in SRTP, as they do from an SBC."""
    dialog, reply = {"Call-ID": call_id}, None
    link.sendall(sip.request("INVITE", 1, sip.multipart(sip.offer(crypto=sip.CRYPTO), sip.metadata(call_id)), dialog))
    while not reply or reply.code < HTTPStatus.OK:
        reply = sip.Reply.parse(b"SIP/2.0 " + link.recv(4096).rpartition(b"SIP/2.0 ")[2])
    dialog["To"] = reply.headers["To"]
    link.sendall(sip.request("ACK", 1, headers=dialog))
    patient, clinician = (("127.0.0.1", port) for port in reply.ports)
    with socket.socket(type=socket.SOCK_DGRAM) as media:
        yield lambda packet: (media.sendto(packet, patient), media.sendto(packet, clinician))
    link.sendall(sip.request("BYE", 2, headers=dialog))


def _srtp_packets(track: Track) -> list[bytes]:
    protect = Crypto.parse(sip.CRYPTO).session(sending=True).protect
    return [protect(rtp.packet(count, PACKET * count, packet)) for count, packet in enumerate(track.mulaw)]


WIRES = {
    "twilio": Wire(
        _websocket("/v1/twilio", _twilio_start, f"X-Twilio-Signature: {signature(TWILIO, TWILIO.public_url)}"),
        _twilio_frames,
    ),
    "websocket": Wire(
        _websocket("/v1/stream", _stream_start), lambda track: [_frame(BINARY, packet) for packet in track.mulaw]
    ),
    "audiosocket": Wire(_audiosocket, lambda track: phones.audiosocket_audio(track.samples)),
    **{route: _pbx(route) for route in ("asterisk", "freeswitch", "jambonz")},
    "siprec": Wire(_siprec, _srtp_packets),
}

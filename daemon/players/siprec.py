"""Plays the part of a session border controller: SIP over TCP, or TLS if that is all there is, and SRTP."""

import asyncio
import secrets
import socket
import ssl
import uuid
from contextlib import closing
from dataclasses import replace

from aiortc.rtp import RtpPacket
from sipmessage import Message, Response

from ...config.routes import Siprec
from ...models.errors import InputError
from ..ingest.listeners import READ_BYTES
from ..ingest.siprec.sdp import parse_offer
from ..ingest.siprec.sip import Framer
from ..ingest.siprec.srtp import Crypto
from .playback import Playback, configured, passive

ANSWER_SECONDS = 10
OK = 200
METADATA = """<?xml version="1.0"?>
<recording xmlns="urn:ietf:params:xml:ns:recording:1">
<datamode>complete</datamode>
<participant participant_id="p1"><nameID aor="sip:anonymous@anonymous.invalid"/></participant>
<stream stream_id="s1"><label>1</label></stream>
<participantstreamassoc participant_id="p1"><send>s1</send></participantstreamassoc>
</recording>"""


class Dialog:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer, self._framer = reader, writer, Framer()
        self._headers = {
            "From": f"<sip:call@voxscreen.invalid>;tag={secrets.token_hex(8)}",
            "To": "<sip:recorder@voxscreen.invalid>",
            "Call-ID": str(uuid.uuid4()),
            "Max-Forwards": "70",
        }

    def send(self, method: str, sequence: int, headers: dict[str, str] | None = None, body: str = "") -> None:
        transport = "TLS" if self._writer.get_extra_info("sslcontext") else "TCP"
        fields = {
            "Via": f"SIP/2.0/{transport} voxscreen.invalid;branch=z9hG4bK{secrets.token_hex(8)}",
            "CSeq": f"{sequence} {method}",
            "Content-Length": str(len(body.encode())),
            **self._headers,
            **(headers or {}),
        }
        lines = [f"{method} sip:recorder@voxscreen.invalid SIP/2.0", *map(": ".join, fields.items()), "", body]
        self._writer.write("\r\n".join(lines).encode())

    async def accepted(self, method: str) -> Response:
        while data := await asyncio.wait_for(self._reader.read(READ_BYTES), ANSWER_SECONDS):
            for response in map(Message.parse, self._framer.feed(data)):
                if isinstance(response, Response) and response.code >= OK and response.cseq.method == method:
                    if response.code != OK:
                        raise InputError(f"The daemon answered {response.code} {response.phrase}. Look at its log.")
                    self._headers["To"] = response.headers["To"]
                    return response
        raise InputError("The daemon closed the connection. Is this machine in siprec.allowed_sources?")


@passive
async def play(playback: Playback) -> None:
    settings = configured(playback.settings.siprec, "siprec")
    crypto = Crypto("1", "AES_CM_128_HMAC_SHA1_80", secrets.token_bytes(30))
    reader, writer = await _connect(playback.host_for(settings.address), settings)
    with closing(writer):
        dialog = Dialog(reader, writer)
        dialog.send("INVITE", 1, _headers(playback, settings), _body(crypto))
        (answer,) = parse_offer((await dialog.accepted("INVITE")).body.decode())
        dialog.send("ACK", 1)
        await _send_media(playback, crypto, writer.get_extra_info("peername")[0], answer.port)
        dialog.send("BYE", 2)
        await dialog.accepted("BYE")


async def _connect(host: str, settings: Siprec) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    if settings.port:
        return await asyncio.open_connection(host, settings.port)
    # The daemon's own certificate is trusted, whatever name it is reached by, and stands in for a client's.
    tls = ssl.create_default_context(cafile=settings.tls_certificate)
    tls.check_hostname = False
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if settings.tls_client_ca and settings.tls_certificate:
        tls.load_cert_chain(settings.tls_certificate, settings.tls_key)
    return await asyncio.open_connection(host, settings.tls_port, ssl=tls)


def _headers(playback: Playback, settings: Siprec) -> dict[str, str]:
    stated = playback.stated | {"patient": "caller"}
    return {
        "Contact": "<sip:call@voxscreen.invalid>;+sip.src",
        "Require": "siprec",
        "Content-Type": "multipart/mixed;boundary=part",
        settings.call_id_header: stated.pop("call_id"),
        **{f"X-Voxscreen-{name.replace('_', '-').title()}": value for name, value in stated.items()},
    }


def _body(crypto: Crypto) -> str:
    session = ["v=0", "o=- 1 1 IN IP4 127.0.0.1", "s=-", "c=IN IP4 127.0.0.1", "t=0 0"]
    sdp = [*session, "m=audio 9 RTP/SAVP 0", crypto.line, "a=label:1", "a=sendonly"]
    metadata = ["Content-Type: application/rs-metadata+xml", "Content-Disposition: recording-session", "", METADATA]
    return "\r\n".join(["--part", "Content-Type: application/sdp", "", *sdp, "", "--part", *metadata, "--part--", ""])


async def _send_media(playback: Playback, crypto: Crypto, host: str, port: int) -> None:
    packet = RtpPacket(ssrc=secrets.randbits(32), sequence_number=secrets.randbits(15))
    srtp = crypto.session(sending=True)
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as sender:
        # UDP has no way to push back, so it always runs in real time.
        async for packet.payload in replace(playback, real_time=True).payloads("mulaw"):
            sender.sendto(srtp.protect(packet.serialize()), (host, port))
            packet.sequence_number = (packet.sequence_number + 1) % (1 << 16)
            packet.timestamp += len(packet.payload)

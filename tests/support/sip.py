"""A session border controller's side of SIPREC, in as much detail as a test cares to spoil."""

import asyncio
import base64
import re
import socket
import ssl
from contextlib import asynccontextmanager, closing
from itertools import count
from typing import NamedTuple

from tests.support.calls import new_id
from tests.support.phones import PATIENT_NUMBER
from tests.support.processes import PATIENCE_SECONDS

PATIENT, CLINICIAN = f"{PATIENT_NUMBER}@carrier.example", "2001@clinic.example"
MULTIPART = "multipart/mixed;boundary=part"
KEY = base64.b64encode(bytes(30)).decode()
CRYPTO = f"a=crypto:1 AES_CM_128_HMAC_SHA1_80 inline:{KEY}"


def offer(labels=("1", "2"), direction="sendonly", crypto=None, formats="0 8 9 111 13 101"):
    lines = ["v=0", "o=- 1 1 IN IP4 127.0.0.1", "s=-", "c=IN IP4 127.0.0.1", "t=0 0"]
    for label in labels:
        lines += [f"m=audio 9 RTP/{'S' if crypto else ''}AVP {formats}", "a=rtpmap:111 opus/48000/2"]
        lines += ["a=rtpmap:101 telephone-event/8000", f"a={direction}", f"a=label:{label}", *filter(None, [crypto])]
    return "\r\n".join([*lines, ""])


def metadata(session_id, senders=((PATIENT, "1"), (CLINICIAN, "2")), mode="complete", extra=""):
    """As in RFC 7865. `senders` pairs each address, the caller's first, with the label it sends or None."""
    elements = [f"<datamode>{mode}</datamode>", f'<session session_id="{session_id}"/>', extra]
    for address, label in senders:
        key = f'participant_id="id-{address}"'
        elements.append(f'<participant {key}><nameID aor="sip:{address}"><name>A Name</name></nameID></participant>')
        elements.append(f"<participantstreamassoc {key}>{f'<send>s{label}</send>' if label else ''}")
        elements.append("</participantstreamassoc>")
    elements += [f'<stream stream_id="s{label}"><label>{label}</label></stream>' for label in "12"]
    return f'<?xml version="1.0"?><recording xmlns="urn:ietf:params:xml:ns:recording:1">{"".join(elements)}</recording>'


def multipart(sdp=None, xml=None):
    parts = [("application/sdp", sdp), ("application/rs-metadata+xml", xml)]
    return "".join(f"--part\r\nContent-Type: {kind}\r\n\r\n{text}\r\n" for kind, text in parts if text) + "--part--\r\n"


def request(method, sequence=1, body="", headers=None):
    fields = {
        "Via": f"SIP/2.0/UDP 127.0.0.1:5060;rport;branch=z9hG4bK{new_id()}",
        "From": "<sip:src@clinic.example>;tag=src",
        "To": "<sip:srs@127.0.0.1>",
        "Call-ID": "a-call",
        "CSeq": f"{sequence} {method}",
        "Content-Type": MULTIPART if body else None,
        "Content-Length": len(body.encode()),
    } | (headers or {})
    lines = [f"{name}: {value}" for name, value in fields.items() if value is not None]
    return "\r\n".join([f"{method} sip:srs@127.0.0.1 SIP/2.0", *lines, "", body]).encode()


class Reply(NamedTuple):
    code: int
    headers: dict
    body: str

    @classmethod
    def parse(cls, data):
        head, _, body = data.decode().partition("\r\n\r\n")
        status, *lines = head.split("\r\n")
        return cls(int(status.split()[1]), dict(line.split(": ", 1) for line in lines), body)

    @property
    def ports(self):
        return [int(port) for port in re.findall(r"m=audio (\d+)", self.body)]


class Sbc:
    """One recording session. `session_id` is the id that its call gets."""

    def __init__(self, write, read):
        self.write, self._read = write, read
        self.session_id, self.ports = new_id(), []
        self.dialog = {"Call-ID": f"{new_id()}@127.0.0.1"}
        self._sequence = count(1)

    def neighbour(self):
        """Another session on the same connection."""
        return Sbc(self.write, self._read)

    def request(self, method, body="", headers=None, sequence=None):
        return request(method, sequence or next(self._sequence), body, self.dialog | (headers or {}))

    async def reply_to(self, sent):
        """The next final response to it."""
        wanted = dict(re.findall(r"(CSeq|Call-ID): ([^\r]+)", sent.decode())).items()
        async with asyncio.timeout(PATIENCE_SECONDS):
            while (reply := Reply.parse(await self._read())).code < 200 or not wanted <= reply.headers.items():
                pass
        return reply

    async def ask(self, method, body="", headers=None):
        sent = self.request(method, body, headers)
        self.write(sent)
        reply = await self.reply_to(sent)
        if method == "INVITE":
            self.acknowledge(reply)
        return reply

    def acknowledge(self, reply):
        self.dialog["To"], self.ports = reply.headers["To"], reply.ports or self.ports
        self.write(self.request("ACK", sequence=reply.headers["CSeq"].split()[0]))

    async def invite(self, sdp=None, headers=None, **described):
        return await self.ask("INVITE", multipart(sdp or offer(), metadata(self.session_id, **described)), headers)

    async def send_media(self, *streams, source="127.0.0.1"):
        """In a burst, but with a round trip now and then so that a busy daemon's socket does not overflow."""
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.bind((source, 0))
            for start in range(0, max(map(len, streams)), 80):
                for port, stream in zip(self.ports, streams, strict=False):
                    for datagram in stream[start : start + 80]:
                        sender.sendto(datagram, ("127.0.0.1", port))
                await self.ask("OPTIONS")


@asynccontextmanager
async def sbc(daemon, transport="udp", certificate=None, source="127.0.0.1"):
    port = daemon.settings["siprec__tls_port" if transport == "tls" else "siprec__port"]
    if transport == "udp":
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            link.setblocking(False)
            link.bind((source, 0))
            link.connect(("127.0.0.1", port))
            yield Sbc(link.send, lambda: asyncio.get_running_loop().sock_recv(link, 65536))
        return
    tls = ssl.create_default_context(cafile=daemon.settings["siprec__tls_certificate"]) if transport == "tls" else None
    if certificate:
        tls.load_cert_chain(*certificate)
    reader, writer = await asyncio.open_connection(
        "127.0.0.1", port, ssl=tls, server_hostname=tls and "localhost", local_addr=(source, 0)
    )

    async def read():
        head = await reader.readuntil(b"\r\n\r\n")
        return head + await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", head)[1]))

    with closing(writer):
        yield Sbc(writer.write, read)

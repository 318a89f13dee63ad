"""SIP over UDP, TCP and TLS."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from typing import Any, cast

from ....config.routes import Siprec
from ....config.settings import Settings
from ....models.errors import InputError
from ...calls.call import report_bad_input
from ...calls.switchboard import Switchboard
from ...tls import server_tls
from ..listeners import READ_BYTES, tcp_listener
from .server import Recorder
from .session import ROUTE
from .sip import BLANK_LINE, Framer, SipRequest
from .transactions import Peer

MOST_UNSENT_BYTES = 1 << 20


@asynccontextmanager
async def listening(switchboard: Switchboard, siprec: Siprec) -> AsyncIterator[None]:
    settings, recorder = switchboard.settings, Recorder(switchboard, siprec)
    on_connection = partial(_read_stream, recorder)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(aclosing(recorder))
        if siprec.port:
            udp, _ = await asyncio.get_running_loop().create_datagram_endpoint(
                lambda: _Datagrams(recorder), (recorder.door.host, siprec.port), reuse_port=settings.workers > 1
            )
            stack.callback(udp.close)
            await stack.enter_async_context(tcp_listener(settings, recorder.door, siprec.port, on_connection))
        if siprec.tls_port:
            tls = _tls(settings, siprec)
            await stack.enter_async_context(tcp_listener(settings, recorder.door, siprec.tls_port, on_connection, tls))
        yield


class _Datagrams(asyncio.DatagramProtocol):
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.DatagramTransport", transport)

    def datagram_received(self, data: bytes, addr: tuple[Any, ...]) -> None:
        host, port = addr[:2]

        def send(response: bytes, request: SipRequest) -> None:
            if _has_room(self._transport):
                self._transport.sendto(response, (host, request.reply_port(port)))

        if self._recorder.door.admits(host):
            self._recorder.receive(data, Peer("udp", (host, port), send))


async def _read_stream(recorder: Recorder, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Sessions outlive their connection: the sender may close it, and open another for the BYE."""

    def send(data: bytes, _: SipRequest | None = None) -> None:
        if _has_room(writer.transport):
            writer.write(data)

    peer = Peer("tls" if writer.get_extra_info("sslcontext") else "tcp", writer.get_extra_info("peername")[:2], send)
    framer = Framer()
    try:
        while data := await reader.read(READ_BYTES):
            for message in framer.feed(data):
                if message == BLANK_LINE:
                    send(b"\r\n")
                else:
                    recorder.receive(message, peer)
                await asyncio.sleep(0)
    except InputError as error:
        report_bad_input(ROUTE, str(error))


def _has_room(transport: asyncio.BaseTransport) -> bool:
    unsent = cast("asyncio.WriteTransport", transport).get_write_buffer_size
    return not transport.is_closing() and unsent() < MOST_UNSENT_BYTES


def _tls(settings: Settings, siprec: Siprec) -> ssl.SSLContext | None:
    context = server_tls(settings.model_copy(update=siprec.model_dump(include={"tls_certificate", "tls_key"})))
    if context and siprec.tls_client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(siprec.tls_client_ca)
    return context

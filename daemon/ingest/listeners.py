"""TCP listeners for the routes that have a port of their own."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from ...config.routes import Listener
from ...config.settings import Settings
from .. import metrics

log = logging.getLogger(__name__)

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

BACKLOG = 1024
READ_BYTES = 1 << 16
# Beyond the limit on calls, so that a call over it is refused with its proper reason.
SPARE_CONNECTIONS = 64


class Doorkeeper:
    """Turns away unlisted addresses. It logs only the first, since each datagram of a flood would be another."""

    def __init__(self, route: str, listener: Listener) -> None:
        self.host = str(listener.host)
        self._route, self._listener = route, listener
        self._last_allowed = ""
        self._has_logged = False

    def admits(self, source: str) -> bool:
        if source == self._last_allowed or self._listener.allows(source):
            self._last_allowed = source
            return True
        metrics.UNLISTED_SOURCES.labels(self._route).inc()
        if not self._has_logged:
            log.warning("Ignoring %s, which is not in %s.allowed_sources", source, self._route)
        self._has_logged = True
        return False


@asynccontextmanager
async def tcp_listener(
    settings: Settings, door: Doorkeeper, port: int, handle: Handler, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    connections: set[asyncio.Task[None]] = set()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            await handle(reader, writer)

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = writer.get_extra_info("peername")
        if not (peer and door.admits(peer[0])):
            writer.close()
        elif len(connections) >= settings.limits.calls + SPARE_CONNECTIONS:
            metrics.CALLS_REFUSED.labels("too_many_calls").inc()
            writer.close()
        else:
            connection = asyncio.create_task(serve(reader, writer))
            connections.add(connection)
            connection.add_done_callback(connections.discard)
            connection.add_done_callback(lambda _: writer.close())

    server = await asyncio.start_server(
        accept, door.host, port, ssl=tls, backlog=BACKLOG, reuse_port=settings.workers > 1
    )
    try:
        yield
    finally:
        server.close()
        await cancel_all(connections)


async def cancel_all(tasks: set[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)

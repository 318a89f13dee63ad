"""The WebSocket that Twilio, Asterisk, FreeSWITCH and jambonz all stream over. Nothing is ever sent down it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from aiohttp import WSCloseCode, WSMsgType, web

from ...config.routes import PhoneRoute
from ...models.errors import InputError
from ..api.access import Role, open_to
from ..api.context import SWITCHBOARD
from .coalescing import Coalescer
from .connections import watched
from .signals import Signal
from .tap import Tap

LONGEST_FRAME = 1 << 20


class FrameParser(Protocol):
    def text(self, frame: bytes) -> Iterable[Signal]: ...

    def binary(self, frame: bytes) -> Iterable[Signal]: ...


def add_token_route(
    app: web.Application,
    route: str,
    settings: PhoneRoute,
    new_parser: Callable[[web.Request], FrameParser],
    protocols: Sequence[str],
) -> None:
    """For a PBX that can present one of the daemon's own tokens."""

    @open_to(Role.INGEST)
    async def stream(request: web.Request) -> web.StreamResponse:
        """A phone system's audio, over a WebSocket."""
        return await listen(request, route, settings, new_parser(request), protocols)

    app.router.add_get(f"/v1/{route}", stream, allow_head=False)


async def listen(
    request: web.Request, route: str, settings: PhoneRoute, parser: FrameParser, protocols: Sequence[str] = ()
) -> web.StreamResponse:
    switchboard = request.app[SWITCHBOARD]
    limits = switchboard.settings.limits
    socket = web.WebSocketResponse(
        protocols=protocols, max_msg_size=min(limits.frame_bytes, LONGEST_FRAME), compress=False, decode_text=False
    )
    await socket.prepare(request)
    code = WSCloseCode.POLICY_VIOLATION
    coalescer = Coalescer(socket.get_extra_info("socket"))

    def coalesce() -> None:
        coalescer.adjust(tap.call.packets if tap.call else 0, switchboard.live_calls)

    with Tap(switchboard, route, settings) as tap:
        async with watched(tap, limits.silence_seconds, each_second=coalesce):
            while True:
                message = await socket.receive()
                if message.type is WSMsgType.TEXT:
                    await tap.take(parser.text(message.data))
                elif message.type is WSMsgType.BINARY:
                    await tap.take(parser.binary(message.data))
                elif message.type is WSMsgType.ERROR:
                    raise InputError(f"Unreadable frame: {message.data}")
                else:
                    break
        code = WSCloseCode.OK
    await socket.close(code=code)
    return socket

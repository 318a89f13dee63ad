import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from aiohttp import ClientWebSocketResponse

from ...models.errors import InputError
from ...models.telephone import SAMPLE_RATE
from ..events import EventType
from .playback import Playback


async def play(playback: Playback) -> AsyncIterator[dict[str, Any]]:
    async with playback.http.ws_connect(f"{playback.url}/v1/stream") as socket:
        start = {"type": "start", "encoding": "pcm_s16le", "sample_rate": SAMPLE_RATE}
        await socket.send_json(start | playback.facts.model_dump(exclude_defaults=True))
        sender = asyncio.create_task(_send(socket, playback))
        try:
            async for message in socket:
                event = message.json()
                if event["type"] == "error":
                    raise InputError(f"The daemon said: {event['message']}")
                yield event
                if event["type"] == EventType.ENDED:
                    return
            raise InputError("The daemon closed the connection before the call had ended.")
        finally:
            sender.cancel()


async def _send(socket: ClientWebSocketResponse, playback: Playback) -> None:
    with suppress(ConnectionError):  # the receiving side says why
        async for packet in playback.packets():
            await socket.send_bytes(packet.astype("<i2").tobytes())
        await socket.send_json({"type": "stop"})

import asyncio
import uuid
from contextlib import closing

from ..ingest.audiosocket import HEADER, Kind
from .playback import Playback, configured, passive


@passive
async def play(playback: Playback) -> None:
    port = configured(playback.settings.audiosocket_port, "audiosocket_port")
    await playback.announce()
    _, writer = await asyncio.open_connection(playback.host_for(playback.settings.audiosocket.host), port)
    with closing(writer):
        writer.write(message(Kind.UUID, uuid.UUID(playback.facts.call_id).bytes))
        async for payload in playback.payloads():
            writer.write(message(Kind.AUDIO, payload))
            await writer.drain()
    await writer.wait_closed()


def message(kind: int, payload: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(payload)) + payload

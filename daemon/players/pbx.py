"""The PBXs that stream over a WebSocket: a text frame about the call, then samples."""

import uuid
from collections.abc import Mapping

from ...models.telephone import SAMPLE_RATE
from ..ingest import asterisk, audio_fork, freeswitch, jambonz
from .playback import Playback, passive


@passive
async def play_asterisk(playback: Playback) -> None:
    variables = {asterisk.VARIABLE_PREFIX + name.upper(): value for name, value in playback.stated.items()}
    start = {"event": "MEDIA_START", "format": "slin", "ptime": 20, "channel_variables": variables}
    await _stream(playback, asterisk.ROUTE, asterisk.PROTOCOL, start)


@passive
async def play_freeswitch(playback: Playback) -> None:
    metadata = {"mix": "mono", "rate": SAMPLE_RATE, **playback.stated}
    await _stream(playback, freeswitch.ROUTE, audio_fork.PROTOCOLS[0], metadata)


@passive
async def play_jambonz(playback: Playback) -> None:
    details = {"mixType": "mono", "sampleRate": SAMPLE_RATE, "callSid": str(uuid.uuid4()), **playback.stated}
    await _stream(playback, jambonz.ROUTE, audio_fork.PROTOCOLS[1], details)


async def _stream(playback: Playback, route: str, protocol: str, first: Mapping[str, object]) -> None:
    async with playback.http.ws_connect(f"{playback.url}/v1/{route}", protocols=[protocol]) as socket:
        await socket.send_json(first)
        async for payload in playback.payloads():
            await socket.send_bytes(payload)

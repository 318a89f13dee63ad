"""Calls over the WebSocket route."""

import uuid
from contextlib import asynccontextmanager

import aiohttp
import av

from voxscreen.pipelines.audio.codecs import open_codec

START = {"type": "start", "encoding": "pcm_s16le", "sample_rate": 8000, "consent": True}


def new_id():
    return uuid.uuid4().hex


def g711(samples, law):
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate = 8000
    encoder = open_codec(f"pcm_{law}", "w", 8000)
    encoder.format = "s16"
    return b"".join(map(bytes, encoder.encode(frame)))


@asynccontextmanager
async def open_stream(daemon, **start):
    """A socket that has sent its start frame."""
    async with (
        aiohttp.ClientSession(headers=daemon.headers) as http,
        http.ws_connect(f"{daemon.url}/v1/stream") as socket,
    ):
        await socket.send_json(START | start)
        yield socket


async def receive_until(socket, kind):
    events = []
    while not events or not events[-1]["type"].endswith(kind):
        events.append(await socket.receive_json())
    return events


async def stream_call(daemon, audio, packet_bytes=8000, **start):
    """Send samples or bytes as fast as they will go. Returns the frames that came back."""
    payload = bytes(audio)
    async with open_stream(daemon, **start) as socket:
        for offset in range(0, len(payload), packet_bytes):
            await socket.send_bytes(payload[offset : offset + packet_bytes])
        await socket.send_json({"type": "stop"})
        return [message.json() async for message in socket]

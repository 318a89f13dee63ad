"""What every player is given."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address
from typing import Any, TypeVar

import av
from aiohttp import ClientResponse, ClientSession
from yarl import URL

from ...config.settings import Settings
from ...models.errors import InputError
from ...models.telephone import SAMPLE_RATE, Pcm, samples_in
from ...pipelines.audio.codecs import open_codec
from ...pipelines.audio.decoding import Encoding
from ..events import EventType
from ..messages import CallFacts

Given = TypeVar("Given")

PACKET_SECONDS = 0.02
POLL_SECONDS = 0.2
ENDED_WITHIN_SECONDS = 30


@dataclass(frozen=True)
class Playback:
    samples: Pcm
    facts: CallFacts
    """Always with a call id."""
    url: str
    """Of the daemon's HTTP API."""
    http: ClientSession
    """Sends the token with each request."""
    real_time: bool = True
    settings: Settings = field(default_factory=Settings.model_construct)
    """The daemon's, for routes that need a port or a secret from them."""

    @property
    def stated(self) -> dict[str, str]:
        """The facts as a dialplan would give them: all text. The recording is the tapped leg."""
        given = self.facts.model_dump(exclude_defaults=True) | {"patient": "tapped"}
        return {name: str(value).lower() if isinstance(value, bool) else value for name, value in given.items()}

    def host_for(self, listening: IPv4Address | IPv6Address) -> str:
        """Where a route's own listener is reached: at its address if it names one, or else beside the HTTP API."""
        is_named = not (listening.is_unspecified or listening.is_loopback)
        return str(listening) if is_named else URL(self.url).host or ""

    async def packets(self) -> AsyncIterator[Pcm]:
        size, started = samples_in(PACKET_SECONDS), time.monotonic()
        for number, start in enumerate(range(0, len(self.samples), size), 1):
            yield self.samples[start : start + size]
            await asyncio.sleep(started + number * PACKET_SECONDS - time.monotonic() if self.real_time else 0)

    async def payloads(self, encoding: Encoding = "pcm_s16le") -> AsyncIterator[bytes]:
        encoder = open_codec(encoding if encoding == "pcm_s16le" else f"pcm_{encoding}", "w", SAMPLE_RATE)
        encoder.format = "s16"
        async for packet in self.packets():
            frame = av.AudioFrame.from_ndarray(packet[None], "s16", "mono")
            frame.sample_rate = SAMPLE_RATE
            yield b"".join(map(bytes, encoder.encode(frame)))

    async def announce(self) -> None:
        async with self.http.post(
            f"{self.url}/v1/calls", json=self.facts.model_dump(exclude_defaults=True)
        ) as response:
            await check(response)

    async def events_during(self, sending: Awaitable[None]) -> AsyncIterator[dict[str, Any]]:
        """The call's stored events, for routes that send none back. Scores are not among them."""
        sender, cursor, deadline = asyncio.ensure_future(sending), 0, float("inf")
        try:
            while time.monotonic() < deadline:
                await asyncio.sleep(POLL_SECONDS)
                if sender.done():
                    await sender
                    deadline = min(deadline, time.monotonic() + ENDED_WITHIN_SECONDS)
                query = {"call_id": str(self.facts.call_id), "after": str(cursor)}
                async with self.http.get(f"{self.url}/v1/events", params=query) as response:
                    page = await (await check(response)).json()
                cursor = page["cursor"]
                for event in page["events"]:
                    yield event
                    if event["type"] == EventType.ENDED:
                        return
            raise InputError("The audio was sent, but the daemon reported no end to the call. Look at its log.")
        finally:
            sender.cancel()
            await asyncio.wait([sender])


def passive(send: Callable[[Playback], Awaitable[None]]) -> Callable[[Playback], AsyncIterator[dict[str, Any]]]:
    """Makes a player of a sender whose route answers nothing."""
    return lambda playback: playback.events_during(send(playback))


def configured(setting: Given | None, name: str) -> Given:
    if setting is None:
        raise InputError(f"This route needs the daemon's '{name}' setting. Give its --config, or its variables.")
    return setting


async def check(response: ClientResponse) -> ClientResponse:
    if not response.ok:
        raise InputError(f"The daemon answered {response.status}: {(await response.text())[:300]}")
    return response

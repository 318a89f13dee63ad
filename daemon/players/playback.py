"""What every player is given."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from dataclasses import dataclass
from typing import Any

from aiohttp import ClientResponse, ClientSession

from ...models.errors import InputError
from ...models.telephone import Pcm, samples_in
from ..events import EventType
from ..messages import CallFacts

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

    async def packets(self) -> AsyncIterator[Pcm]:
        size, started = samples_in(PACKET_SECONDS), time.monotonic()
        for number, start in enumerate(range(0, len(self.samples), size), 1):
            yield self.samples[start : start + size]
            await asyncio.sleep(started + number * PACKET_SECONDS - time.monotonic() if self.real_time else 0)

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


async def check(response: ClientResponse) -> ClientResponse:
    if not response.ok:
        raise InputError(f"The daemon answered {response.status}: {(await response.text())[:300]}")
    return response

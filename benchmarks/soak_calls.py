"""The calls that the soak places."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import aiohttp

from tests.support.calls import START, new_id
from tests.support.voices import LIVELY, MONOTONE, talk
from voxscreen.config.routes import Twilio
from voxscreen.config.settings import Settings
from voxscreen.daemon.messages import CallFacts
from voxscreen.daemon.players import twilio, websocket
from voxscreen.daemon.players.playback import Playback
from voxscreen.models.telephone import SAMPLE_RATE

TWILIO = {"auth_token": "a-secret-for-the-soak", "public_url": "ws://localhost/v1/twilio", "patient": "tapped"}
TWILIO_SETTINGS = {f"twilio__{name}": value for name, value in TWILIO.items()}
VOICES = talk(LIVELY, 4), talk(MONOTONE, 4)
SECONDS_A_CALL = len(VOICES[0]) / SAMPLE_RATE
CALLERS = 500
# Twilio sends 20 ms at a time. Longer packets let one process stand in for thousands of calls.
FLOOD_PACKET_SECONDS = 0.5


class Unheeding(Playback):
    """Sends, and does not poll for the events. The subscriber hears them."""

    async def events_during(self, sending: Awaitable[None]) -> AsyncIterator[dict[str, Any]]:
        await sending
        yield {}


@dataclass(frozen=True)
class Prepared(Unheeding):
    encoded: bytes = b""

    async def payloads(self, _: str = "mulaw") -> AsyncIterator[bytes]:
        size, started = int(FLOOD_PACKET_SECONDS * SAMPLE_RATE), time.monotonic()
        for start in range(0, len(self.encoded), size):
            await asyncio.sleep(started + start / SAMPLE_RATE - time.monotonic())
            yield self.encoded[start : start + size]


class Callers:
    def __init__(self, url: str, http: aiohttp.ClientSession) -> None:
        self._url, self._http = url, http
        self._settings = Settings.model_construct(twilio=Twilio(**TWILIO))
        self._placed = 0
        self._mulaw = b""

    async def prepare(self) -> None:
        self._mulaw = b"".join([each async for each in self._playback(Playback, real_time=False).payloads("mulaw")])

    async def varied(self, turn: int) -> None:
        """In real time, on either route. Some alert, and some are cut off with no goodbye."""
        play = (websocket.play, twilio.play)[turn % 2]
        with suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_A_CALL / 3 if turn % 7 == 0 else None):
                async for _ in play(self._playback(Unheeding, voice=turn % 5 == 0)):
                    pass

    async def recording(self) -> None:
        """As fast as the daemon takes it."""
        async with self._http.ws_connect(f"{self._url}/v1/stream") as socket:
            await socket.send_json(START)
            await socket.send_bytes(VOICES[0].tobytes())
            await socket.send_json({"type": "stop"})
            async for _ in socket:
                pass

    async def tapped(self) -> None:
        """In real time, on a route that is never slowed."""
        async for _ in twilio.play(self._playback(Prepared, encoded=self._mulaw)):
            pass

    def _playback(self, kind: type[Playback], voice: int = 0, **options: object) -> Playback:
        self._placed += 1
        facts = CallFacts(call_id=new_id(), consent=True, caller_id=f"caller {self._placed % CALLERS}")
        return kind(VOICES[voice], facts, self._url, self._http, settings=self._settings, **options)

"""Asterisk's AudioSocket: over TCP, messages of a type byte, a two-byte length and a payload."""

import asyncio
import struct
import time
import uuid
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from enum import IntEnum
from functools import partial

from aiohttp import web

from ...models.errors import InputError
from ...pipelines.audio.decoding import AudioFormat
from ...pipelines.screening.results import Reason
from ..api.context import SWITCHBOARD
from ..calls.switchboard import Switchboard
from ..messages import CallFacts
from ..store.database import StoreUnavailableError
from .announcements import as_announced
from .connections import watched
from .listeners import READ_BYTES, Doorkeeper, tcp_listener
from .signals import Begin, End, Signal
from .tap import Tap

ROUTE = "audiosocket"
HEADER = struct.Struct("!BH")
UUID_BYTES = 16
CALLER_HUNG_UP = b"\x01"


class Kind(IntEnum):
    HANG_UP = 0x00
    UUID = 0x01
    SILENCE = 0x02
    DTMF = 0x03
    AUDIO = 0x10
    ERROR = 0xFF


SAMPLE_RATES = dict(enumerate((8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000), Kind.AUDIO))
# Of 20 ms.
FRAME_BYTES, *WIDEBAND_FRAME_BYTES = (rate // 25 for rate in SAMPLE_RATES.values())
BYTES_PER_SECOND = AudioFormat().bytes_per_second
TRIAL_SECONDS = 1.0
MOST_TRIAL_FRAMES = 120
SLOWEST, FASTEST = 0.7, 1.3


class CodecTrial:
    """Asterisk sends any codec as type 0x10 unless dialled with c(slin), and only the byte rate shows it.

    Frames of a suspect size wait for a second: wideband audio read as 8 kHz is a slow, flat voice, and could alert.
    """

    def __init__(self) -> None:
        self._held: list[bytes] = []
        self._since = 0.0
        self._passed = False

    def admit(self, frame: bytes, now: float) -> list[bytes]:
        if self._passed or not frame:
            return [frame] if frame else []
        if not self._held:
            self._since = now
        self._held.append(frame)
        size, elapsed = len(self._held[0]), now - self._since
        if (size < FRAME_BYTES or size in WIDEBAND_FRAME_BYTES) and len(self._held) < MOST_TRIAL_FRAMES:
            if elapsed < TRIAL_SECONDS:
                return []
            self._judge(size, sum(map(len, self._held[1:])) / elapsed)
        self._passed = True
        return self.release()

    def release(self) -> list[bytes]:
        held, self._held = self._held, []
        return held

    def _judge(self, size: int, byte_rate: float) -> None:
        speed = byte_rate / BYTES_PER_SECOND
        if speed < SLOWEST if size < FRAME_BYTES else speed > FASTEST:
            raise InputError(f"Audio comes at {byte_rate / 1000:.0f} kB/s, not 16. Dial AudioSocket with c(slin).")


class AudioSocketParser:
    def __init__(self) -> None:
        self.is_over = False
        self._unread = b""
        self._kind = Kind.AUDIO.value
        self._uuid = b""
        self._trial = CodecTrial()

    def feed(self, data: bytes, now: float) -> Iterator[Signal]:
        """No data is the end of the connection."""
        if not data:
            yield from self._end()
        data, start = self._unread + data, 0
        while not self.is_over and len(data) - start >= HEADER.size:
            kind, length = HEADER.unpack_from(data, start)
            if kind not in SAMPLE_RATES and kind not in Kind.__members__.values():
                raise InputError(f"There is no message type {kind:#04x}.")
            if (end := start + HEADER.size + length) > len(data):
                break
            yield from self._read(kind, data[end - length : end], now)
            start = end
        self._unread = data[start:]

    def _read(self, kind: int, payload: bytes, now: float) -> Iterator[Signal]:
        if kind in SAMPLE_RATES:
            if kind != self._kind:
                self._kind = kind
                yield from self._trial.release()
                yield AudioFormat(sample_rate=SAMPLE_RATES[kind])
            yield from self._trial.admit(payload, now) if kind == Kind.AUDIO else [payload] if payload else []
        elif kind == Kind.UUID:
            yield from self._begin(payload)
        elif kind in {Kind.HANG_UP, Kind.ERROR}:
            yield from self._end(Reason.INTERRUPTED if kind == Kind.ERROR and payload != CALLER_HUNG_UP else None)

    def _begin(self, payload: bytes) -> Iterator[Signal]:
        if len(payload) != UUID_BYTES:
            raise InputError(f"A UUID has {UUID_BYTES} bytes, not {len(payload)}.")
        if payload != self._uuid:
            yield from self._trial.release()
            self._uuid, self._kind, self._trial = payload, Kind.AUDIO, CodecTrial()
            yield Begin(CallFacts(call_id=str(uuid.UUID(bytes=payload))), AudioFormat())

    def _end(self, reason: Reason | None = None) -> Iterator[Signal]:
        self.is_over = True
        yield from self._trial.release()
        yield End(reason)


def install(app: web.Application) -> None:
    app.cleanup_ctx.append(_listening)


async def _listening(app: web.Application) -> AsyncIterator[None]:
    switchboard = app[SWITCHBOARD]
    settings = switchboard.settings
    if settings.audiosocket_port is None:
        yield
        return
    door = Doorkeeper(ROUTE, settings.audiosocket)
    async with tcp_listener(settings, door, settings.audiosocket_port, partial(_receive, switchboard)):
        yield


async def _receive(switchboard: Switchboard, reader: asyncio.StreamReader, _: asyncio.StreamWriter) -> None:
    settings, parser = switchboard.settings, AudioSocketParser()
    with Tap(switchboard, ROUTE, settings.audiosocket) as tap:
        async with watched(tap, settings.limits.silence_seconds, settings.audiosocket.first_audio_seconds):
            while not parser.is_over:
                for signal in parser.feed(await reader.read(READ_BYTES), time.monotonic()):
                    await tap.take(
                        [await _spelt_as_announced(switchboard, signal) if type(signal) is Begin else signal]
                    )


async def _spelt_as_announced(switchboard: Switchboard, begin: Begin) -> Begin:
    try:
        call_id = await switchboard.supervisor.database.read(as_announced, str(begin.facts.call_id))
    except StoreUnavailableError:
        return begin  # the switchboard refuses it, and says why
    return replace(begin, facts=CallFacts(call_id=call_id))

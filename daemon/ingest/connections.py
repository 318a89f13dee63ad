"""Watches over a tap's connection, so that reading it needs no timer per message."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from ...models.errors import InputError
from ..calls.call import Call
from .tap import Tap

log = logging.getLogger(__name__)

START_SECONDS = 10
STALL_SECONDS = 1.0


@asynccontextmanager
async def watched(
    tap: Tap,
    idle_seconds: float,
    first_audio_seconds: float = math.inf,
    *,
    each_second: Callable[[], None] = lambda: None,
) -> AsyncIterator[None]:
    """End the utterance when packets stop, and leave the block if no call starts or the sender has vanished."""
    try:
        async with asyncio.timeout(None) as deadline:
            watching = asyncio.create_task(_watch(tap, idle_seconds, first_audio_seconds, deadline, each_second))
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        if tap.call is None:
            raise InputError(f"No call started within {START_SECONDS} s.") from None


async def _watch(
    tap: Tap,
    idle_seconds: float,
    first_audio_seconds: float,
    deadline: asyncio.Timeout,
    each_second: Callable[[], None],
) -> None:
    quiet_seconds, heard = 0.0, None
    while tap.is_live or quiet_seconds < (idle_seconds if tap.call else START_SECONDS):
        await asyncio.sleep(STALL_SECONDS)
        each_second()
        before, heard = heard, tap.call and (tap.call, tap.call.packets)
        quiet_seconds = quiet_seconds + STALL_SECONDS if heard == before and not tap.is_waiting else 0
        if tap.call and quiet_seconds:
            _on_lull(tap.call, quiet_seconds, first_audio_seconds)
    deadline.reschedule(0)


def _on_lull(call: Call, seconds: float, first_audio_seconds: float) -> None:
    if seconds == STALL_SECONDS:
        call.pause()
    if call.is_open and not call.packets and seconds >= first_audio_seconds:
        log.warning("Ending call %s, which has sent no audio in %g s", call.call_id, seconds)
        call.end()

"""Watches over a tap's connection, so that reading it needs no timer per message."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...models.errors import InputError
from .tap import START_SECONDS, Tap

STALL_SECONDS = 1.0


@asynccontextmanager
async def watched(tap: Tap, idle_seconds: float) -> AsyncIterator[None]:
    """End the utterance when packets stop, and leave the block if no call starts or the sender has vanished."""
    try:
        async with asyncio.timeout(None) as deadline:
            watching = asyncio.create_task(_watch(tap, idle_seconds, deadline))
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        if tap.call is None:
            raise InputError(f"No call started within {START_SECONDS} s.") from None


async def _watch(tap: Tap, idle_seconds: float, deadline: asyncio.Timeout) -> None:
    quiet_turns, heard = 0, None
    while quiet_turns * STALL_SECONDS < (idle_seconds if tap.call else START_SECONDS) or _is_live(tap):
        await asyncio.sleep(STALL_SECONDS)
        before, heard = heard, tap.call and (tap.call, tap.call.packets)
        quiet_turns = quiet_turns + 1 if heard == before else 0
        if tap.call and quiet_turns == 1 and not tap.is_waiting:
            tap.call.pause()
    deadline.reschedule(0)


def _is_live(tap: Tap) -> bool:
    return tap.call is not None and tap.call.is_open

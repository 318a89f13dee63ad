"""Turns a parser's signals into calls. Every phone route goes through here."""

import logging
import time
from collections.abc import Iterable
from types import TracebackType
from typing import Self

from ...config.routes import PhoneRoute
from ...models.errors import InputError
from ...pipelines.audio.decoding import AudioFormat
from ..calls.call import Call, report_bad_input
from ..calls.switchboard import Switchboard
from ..messages import CallRefusedError
from .signals import Begin, End, Gap, Signal

log = logging.getLogger(__name__)

# No live call gets this far ahead of the clock, so the sender is playing a recording and can wait.
RECORDING_LEAD_SECONDS = 10


class Tap:
    """One connection's calls, one at a time. Leaving the `with` ends the last, and absorbs bad input and refusals.

    A call that was ended from elsewhere, as when consent is withdrawn, discards its audio. The sender notices nothing.
    """

    def __init__(self, switchboard: Switchboard, route: str, settings: PhoneRoute) -> None:
        self.call: Call | None = None
        self.is_waiting = False
        """For the model to catch up with a recording. The lull is not the sender's."""
        self._switchboard, self._route, self._settings = switchboard, route, settings
        self._live_until = time.monotonic() - RECORDING_LEAD_SECONDS
        self._bytes_per_second = 1

    @property
    def is_live(self) -> bool:
        return self.call is not None and self.call.is_open

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if isinstance(error, InputError):
            self.fail(str(error))
        elif self.call:
            self.call.end()
        return isinstance(error, InputError | CallRefusedError | ConnectionError)

    async def take(self, signals: Iterable[Signal]) -> None:
        for signal in signals:
            if not isinstance(signal, bytes):
                await self._steer(signal)
            elif self.call is None:
                raise InputError("Audio came before the start of a call.")
            else:
                self._live_until += len(signal) / self._bytes_per_second
                if self._live_until < time.monotonic():
                    self.call.push(signal)
                else:
                    self.is_waiting = True
                    await self.call.send(signal)
                    self.is_waiting = False

    async def _steer(self, signal: Begin | AudioFormat | Gap | End) -> None:
        if isinstance(signal, Begin):
            await self._begin(signal)
        elif self.call is None:
            return
        elif isinstance(signal, Gap):
            self.call.gap(signal.seconds)
        elif isinstance(signal, End):
            self.call.end(signal.reason)
        else:
            self.call.change_format(signal)
            self._bytes_per_second = signal.bytes_per_second

    async def _begin(self, begin: Begin) -> None:
        if self.call:
            self.call.end()
        self.call = await self._switchboard.open(
            self._route,
            begin.facts,
            begin.audio_format,
            consent_collected=self._settings.consent_collected and not begin.is_newcomer,
            needs_announcement=begin.needs_announcement,
        )
        self._bytes_per_second = begin.audio_format.bytes_per_second
        if begin.exclusion:
            log.warning("Call %s does not carry the patient alone, so it is not scored", self.call.call_id)
            self.call.exclude(begin.exclusion)

    def fail(self, cause: str) -> None:
        if self.call and self.is_live:
            self.call.fail(cause)
        else:
            report_bad_input(self._route, cause)

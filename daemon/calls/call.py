"""One live call, as a route sees it: somewhere to put audio, and a way to end it."""

import asyncio
import logging
import time
from collections.abc import Callable

from ...models.telephone import SAMPLE_RATE
from ...pipelines.audio.cutter import Cut
from ...pipelines.audio.decoding import AudioFormat
from ...pipelines.audio.gate import Drop
from ...pipelines.audio.stream import StreamCutter
from ...pipelines.audio.windows import Dropped
from ...pipelines.screening.results import Reason, Result
from .. import metrics
from ..events import Event
from ..messages import Admitted
from ..supervisor import Supervisor
from .assessor import ANNULMENTS, Assessor
from .budget import LoopBudget

log = logging.getLogger(__name__)

# Bulk audio is cut a slice at a time, so that other calls get the loop in between.
SLICE_SECONDS = 4


class Call:
    """After `end`, by the route or by anything else, the call takes no more audio and always gets its `ended`."""

    def __init__(
        self,
        route: str,
        admitted: Admitted,
        stream: StreamCutter,
        assessor: Assessor,
        exclusion: Reason | None,
        budget: LoopBudget,
    ) -> None:
        self.route = route
        self.call_id, self.key = admitted.source.call_id, admitted.source.key
        self.started = admitted.started
        self.started_at = time.monotonic()
        self.packets = 0
        """Rises while the sender is alive. A route may raise it to keep a call open through a hold."""
        self.is_open = True
        self.finished = asyncio.Event()
        """Set once the `ended` event is stored."""
        self.result: Result | None = None
        self._stream = stream
        self._assessor = assessor
        self._reason = exclusion
        self._budget = budget
        self._has_audio = False
        self._shed_bytes = 0
        self._slice_bytes = SLICE_SECONDS * stream.format.bytes_per_second

    @property
    def seconds(self) -> float:
        """Of audio, or of the clock if that is more."""
        return max(self._stream.cutter.position / SAMPLE_RATE, time.monotonic() - self.started_at)

    @property
    def is_held_up(self) -> bool:
        """By the model or the store. The sender's silence is then not its own."""
        return self._assessor.is_busy

    def listen(self, listener: Callable[[Event], None]) -> None:
        """Be told each of the call's events after `started`."""
        self._assessor.listener = listener

    def push(self, payload: bytes) -> None:
        """Take audio from a sender that must never be held up. Under overload it is shed, before or after cutting."""
        if cuts := self._write(payload, shed=self._budget.is_spent):
            self._assessor.take(cuts, can_wait=False)

    async def send(self, payload: bytes) -> None:
        """Take audio from a sender that can be slowed down. Nothing is shed."""
        for start in range(0, len(payload), self._slice_bytes):
            if cuts := self._write(payload[start : start + self._slice_bytes]):
                self._assessor.take(cuts, can_wait=True)
                await self._assessor.room()
                await asyncio.sleep(0)
            elif start:
                await asyncio.sleep(0)

    def change_format(self, audio_format: AudioFormat) -> None:
        if audio_format != self._stream.format:
            self._steer(lambda: self._stream.change_format(audio_format))
            self._slice_bytes = SLICE_SECONDS * audio_format.bytes_per_second

    def gap(self, seconds: float) -> None:
        """Audio was lost or never sent. What is on either side is never spliced."""
        self._steer(lambda: self._stream.gap(seconds))

    def pause(self) -> None:
        """Packets have stopped, as they do under silence suppression, so the utterance is over."""
        self._steer(self._stream.flush)

    def prompt_vowel(self, *, prompted: bool = True) -> None:
        self._steer(lambda: self._stream.prompt_vowel(prompted=prompted))

    async def settled(self) -> Result:
        """End the utterance, and give the result so far once it is scored. It never returns if the call ends first."""
        self.pause()
        return await self._assessor.settled()

    def exclude(self, reason: Reason) -> None:
        """Score no more of the call, and let it end as not assessable unless an alert stands."""
        self._reason = self._reason or reason
        self._assessor.report(self._reason)

    def fail(self, cause: str) -> None:
        """End the call for malformed input. The cause is logged, so it must not quote the input."""
        report_bad_input(self.route, f"call {self.call_id}: {cause}")
        self.end(Reason.BAD_INPUT)

    def end(self, reason: Reason | None = None) -> None:
        """With a reason, the call is not assessable unless an alert stands. An annulment retracts one."""
        if reason in ANNULMENTS:
            self._reason = reason
            self._assessor.abandon()
        if not self.is_open:
            return
        if self._reason is None:
            self._assessor.take(self._skip_shed() + self._stream.flush(), can_wait=True)
        self._reason = self._reason or reason or (None if self._has_audio else Reason.NO_AUDIO)
        self.is_open = False
        self._assessor.close()

    async def run(self, supervisor: Supervisor) -> None:
        if self._reason:  # or the console would show the call as waiting for voice
            self._assessor.report(self._reason)
        try:
            await self._assessor.run()
        except Exception:
            log.exception("Call %s failed", self.call_id)
            self.is_open, self._reason = False, Reason.INTERRUPTED
        if ending := await supervisor.end(self._assessor.progress(self._reason)):
            self.result = ending.result
            for event in ending.events:
                self._assessor.listener(event)
        self.finished.set()

    def _write(self, payload: bytes, *, shed: bool = False) -> list[Cut]:
        self.packets += 1
        self._has_audio = True
        if not self.is_open or self._reason:
            return []
        if shed:
            self._shed_bytes += len(payload)
            return []
        return self._skip_shed() + self._stream.write(payload) if self._shed_bytes else self._stream.write(payload)

    def _skip_shed(self) -> list[Cut]:
        """Leave one gap for a whole run of shed packets. All of it counts as unheard, since it may have been voice."""
        shed, self._shed_bytes = self._shed_bytes, 0
        if not shed:
            return []
        audio_format = self._stream.format
        seconds = shed / audio_format.bytes_per_second
        realigned = self._stream.write(bytes(shed % audio_format.frame_bytes))  # a packet may end inside a sample
        return [*realigned, *self._stream.gap(seconds), Dropped(Drop.OVERLOAD, seconds)]

    def _steer(self, action: Callable[[], list[Cut]]) -> None:
        if self.is_open and self._reason is None:
            self._assessor.take(self._skip_shed() + action(), can_wait=False)


def report_bad_input(route: str, cause: str) -> None:
    metrics.INPUT_ERRORS.labels(route).inc()
    log.warning("Bad input on %s, %s", route, cause)

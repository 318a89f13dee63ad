"""Where every route opens its calls. It owns them until they have ended."""

import asyncio
import logging
import time
import uuid

from ...config.settings import Settings
from ...pipelines.audio.decoding import AudioFormat
from ...pipelines.audio.stream import StreamCutter
from ...pipelines.screening.results import Reason
from ...pipelines.screening.screening import Screening
from .. import metrics
from ..messages import PROBE_ROUTE, Admit, CallFacts, CallRefusedError
from ..supervisor import Supervisor
from .assessor import Assessor
from .batcher import Batcher
from .budget import LoopBudget
from .call import Call
from .serving import ServedModel

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.5
BURST_SECONDS = 5


class Switchboard:
    def __init__(self, settings: Settings, model: ServedModel, batcher: Batcher, supervisor: Supervisor) -> None:
        self.settings = settings
        self.model = model
        self.supervisor = supervisor
        self.draining = False
        self._batcher = batcher
        self._budget = LoopBudget()
        self._calls: dict[Call, asyncio.Task[None]] = {}
        self._opening: dict[asyncio.Task[Call], float] = {}
        self._next_slot = 0.0

    @property
    def live_calls(self) -> int:
        return len(self._calls)

    @property
    def why_unready(self) -> str | None:
        if self.draining:
            return "The daemon is shutting down."
        return None if self.supervisor.can_record else "The store cannot record calls just now."

    async def open(
        self,
        route: str,
        facts: CallFacts,
        audio_format: AudioFormat,
        *,
        consent_collected: bool = False,
        needs_announcement: bool = False,
    ) -> Call:
        """Accept a call, or raise CallRefusedError. What was announced under its id fills in its facts.

        `consent_collected` is a route's setting for sites that take consent before the tap.
        """
        try:
            self._check_room()
            # A task of its own, so that a route cancelled halfway cannot leave a stored call with no owner.
            opening = asyncio.create_task(
                self._open(route, facts, audio_format, collected=consent_collected, announced=needs_announcement)
            )
            self._opening[opening] = time.monotonic()
            opening.add_done_callback(self._opening.pop)
            return await asyncio.shield(opening)
        except asyncio.CancelledError:
            opening.add_done_callback(_end_unattended)
            raise
        except CallRefusedError as refusal:
            metrics.CALLS_REFUSED.labels(refusal.reason).inc()
            log.warning("Refused a call on %s: %s", route, refusal)
            raise

    async def watch(self) -> None:
        """End the calls that stall or run past the limit, and time the loop while at it."""
        limits = self.settings.limits
        heard: dict[Call, tuple[int, float]] = {}
        while True:
            self._budget.renew()
            due = time.monotonic() + WATCH_SECONDS
            await asyncio.sleep(WATCH_SECONDS)
            now = time.monotonic()
            metrics.LOOP_LAG.observe(max(now - due, 0))
            quiet = {call: last for call, last in heard.items() if last[0] == call.packets and not call.is_held_up}
            heard = {call: quiet.get(call, (call.packets, now)) for call in self._calls}
            for call, (_, since) in heard.items():
                if call.is_open and (now - since > limits.silence_seconds or call.seconds > limits.call_seconds):
                    limit = "call_seconds" if call.seconds > limits.call_seconds else "silence_seconds"
                    log.warning("Ending call %s at limits.%s", call.call_id, limit)
                    call.end()

    async def drain(self, seconds: float) -> None:
        """Take no new calls, and let live ones go on for at most this long."""
        self.draining = True
        await asyncio.gather(*self._opening, return_exceptions=True)
        await self._wait_for_calls(seconds)
        for call in list(self._calls):
            call.end(Reason.INTERRUPTED)
        await self._wait_for_calls(self.settings.batching.shed_after_seconds)
        for task in self._calls.values():
            task.cancel()  # the store is away, so the next start ends these

    async def _wait_for_calls(self, seconds: float) -> None:
        if self._calls:
            await asyncio.wait(self._calls.values(), timeout=seconds)

    def _check_room(self) -> None:
        limits, now = self.settings.limits, time.monotonic()
        if self.why_unready:
            raise CallRefusedError("unready", self.why_unready)
        if len(self._calls) + len(self._opening) >= limits.calls:
            raise CallRefusedError("too_many_calls", f"The limit of {limits.calls} calls at once is reached.")
        if now - next(iter(self._opening.values()), now) > self.settings.batching.shed_after_seconds:
            raise CallRefusedError("too_many_calls", "The daemon is overloaded: earlier calls are waiting to start.")
        if self._next_slot >= now + BURST_SECONDS:
            raise CallRefusedError("too_fast", f"The limit is {limits.new_calls_per_second:g} new calls a second.")
        self._next_slot = max(self._next_slot, now) + 1 / limits.new_calls_per_second

    async def _open(
        self, route: str, facts: CallFacts, audio_format: AudioFormat, *, collected: bool, announced: bool
    ) -> Call:
        model, supervisor = self.model, self.supervisor
        screening = Screening(model.manifest, self.settings.rule, shadow=self.settings.shadow or route == PROBE_ROUTE)
        blank = screening.result(facts.call_id or str(uuid.uuid4()))
        admitted = await supervisor.admit(Admit(route, supervisor.pseudonyms.identity(facts), blank, announced))
        call = Call(
            route,
            admitted,
            StreamCutter(model.manifest.segmentation, audio_format),
            Assessor(admitted, screening, model.scorer, self._batcher, supervisor),
            admitted.identity.exclusion(consent_collected=collected),
            self._budget,
        )
        supervisor.on_hang_up(call.key, call.end)
        self._calls[call] = asyncio.create_task(self._own(call))
        if route != PROBE_ROUTE:
            metrics.CALLS_STARTED.labels(route).inc()
        return call

    async def _own(self, call: Call) -> None:
        try:
            with metrics.LIVE_CALLS.track_inprogress():
                await call.run(self.supervisor)
        finally:
            del self._calls[call]


def _end_unattended(opening: asyncio.Task[Call]) -> None:
    """Its route gave up waiting, so it would only hold a place until it was found silent."""
    if not opening.cancelled() and not opening.exception():
        opening.result().end(Reason.INTERRUPTED)

"""Takes one call's cuts through the model, in order, and tells the supervisor what comes of them."""

import asyncio
import time
from collections.abc import Callable, Iterable

from ...pipelines.audio.cutter import Cut
from ...pipelines.audio.gate import Drop
from ...pipelines.audio.windows import Dropped, Window
from ...pipelines.screening.results import Reason, Result
from ...pipelines.screening.screening import Screening
from .. import metrics
from ..events import Event, EventType, Scored
from ..messages import Admitted, Progress
from ..supervisor import Supervisor
from .batcher import Batcher, Job
from .scorer import Scorer

# A sender that can be slowed waits at the first; past the second, work is shed.
BUSY_WINDOWS, MOST_WINDOWS = 16, 32
TURN_SPACING_SECONDS = 0.05
ANNULMENTS = (Reason.CONSENT_WITHDRAWN, Reason.VOIDED, Reason.ERASED)


class Assessor:
    def __init__(
        self, admitted: Admitted, screening: Screening, scorer: Scorer, batcher: Batcher, supervisor: Supervisor
    ) -> None:
        self._admitted = admitted
        self._screening = screening
        self._scorer, self._batcher, self._supervisor = scorer, batcher, supervisor
        self._queue: asyncio.Queue[tuple[Window, Job] | Dropped | None] = asyncio.Queue()
        self._room = asyncio.Event()
        self._turn = 0.0
        self._sequence = 1
        self._alert_sent = self._abandoned = False
        self.listener: Callable[[Event], None] = lambda _: None

    @property
    def is_busy(self) -> bool:
        return self._queue.qsize() >= BUSY_WINDOWS

    def take(self, cuts: Iterable[Cut], *, can_wait: bool) -> None:
        for cut in map(self._screening.vet, cuts):
            if self._queue.qsize() >= MOST_WINDOWS and not can_wait:
                self._drop(cut if isinstance(cut, Dropped) else Dropped(Drop.OVERLOAD, cut.seconds))
            elif isinstance(cut, Dropped):
                self._queue.put_nowait(cut)
            else:
                self._turn = max(time.monotonic(), self._turn + TURN_SPACING_SECONDS)
                job = Job(self._scorer, cut.samples, self._turn, can_wait)
                self._batcher.submit(job)
                self._queue.put_nowait((cut, job))

    async def room(self) -> None:
        while self.is_busy:
            self._batcher.hurry()
            self._room.clear()
            await self._room.wait()

    def abandon(self) -> None:
        """Publish nothing more about the voice, not even of windows that are already queued."""
        self._abandoned = True

    def close(self) -> None:
        self._queue.put_nowait(None)
        self._batcher.hurry()

    async def run(self) -> None:
        """Returns once it is closed and all that it took is scored."""
        while item := await self._queue.get():
            if isinstance(item, Dropped):
                self._drop(item)
            else:
                await self._record(*item)
            self._room.set()
            self._queue.task_done()

    async def settled(self) -> Result:
        self._batcher.hurry()
        await self._queue.join()
        return self.result()

    def report(self, cut_short: Reason | None = None) -> None:
        """Have the console show the result so far."""
        # A result reads `review` in the store only together with its alert.
        if self._screening.alerted == self._alert_sent:
            self._supervisor.report(self.progress(cut_short))

    def progress(self, cut_short: Reason | None = None) -> Progress:
        return Progress(self._admitted.source, self._sequence, self.result(cut_short))

    def result(self, cut_short: Reason | None = None) -> Result:
        known = self._admitted.identity.model_dump(include={"caller", "reference", "synthetic"})
        result = self._screening.result(self._admitted.source.call_id, cut_short).model_copy(update=known)
        return result.unassessed(cut_short) if cut_short and cut_short in ANNULMENTS else result

    async def _record(self, window: Window, job: Job) -> None:
        logits = await job.answer
        if self._abandoned:
            return
        if isinstance(logits, Drop):
            self._drop(Dropped(logits, window.seconds))
            return
        look = self._screening.record(window, logits)
        source, identity = self._admitted.source, self._admitted.identity
        self._sequence += 1
        scored = Scored(call_id=source.call_id, caller=identity.caller, reference=identity.reference, **vars(look))
        event = source.event(EventType.SCORED, self._sequence, scored)
        self.listener(event)
        metrics.LATENCY.observe(time.monotonic() - job.submitted)
        metrics.VOICE.labels(window.kind).inc(0 if source.is_probe else window.seconds)
        if self._screening.alerted and not self._alert_sent:
            self._supervisor.publisher.offer(event)
            await self._raise_alert()
        else:
            self._supervisor.report(self.progress(), event)

    async def _raise_alert(self) -> None:
        self._sequence += 1
        if alert := await self._supervisor.raise_alert(self.progress()):
            self.listener(alert)
        self._alert_sent = True

    def _drop(self, dropped: Dropped) -> None:
        self._screening.drop(dropped)
        metrics.DROPPED.labels(dropped.reason).inc()
        self.report()

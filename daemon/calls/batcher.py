"""Scores windows from all calls together, by deadline and length."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from ...config.settings import Batching
from ...models.telephone import Floats, Pcm
from ...pipelines.audio.gate import Drop
from .. import metrics
from .scorer import Scorer

log = logging.getLogger(__name__)

TIMER_RESOLUTION = 0.002
# A device that hangs must not keep its calls from ending.
LONGEST_BATCH_SECONDS = 90


@dataclass(eq=False, slots=True)
class Job:
    scorer: Scorer
    samples: Pcm
    turn: float
    """Lower goes first. A call spaces its own turns, so that one sending in bulk cannot crowd out the rest."""
    can_wait: bool
    """Its route slows the sender instead, so it is never shed."""
    submitted: float = field(default_factory=time.monotonic)
    answer: asyncio.Future[Floats | Drop] = field(default_factory=asyncio.Future)

    def batch_from(self, jobs: Sequence["Job"]) -> list["Job"]:
        """The first of these that can be scored together with this one."""
        alike = [job for job in jobs if job.scorer is self.scorer and len(job.samples) == len(self.samples)]
        return alike[: self.scorer.largest_batch]

    def finish(self, answer: Floats | Drop) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)


class Batcher:
    """The queue is bounded by the calls: each has only so many windows in it, and there are only so many calls."""

    def __init__(self, settings: Batching) -> None:
        self._settings = settings
        self._waiting: list[Job] = []
        self._wake = asyncio.Event()
        self._hurried = False

    def submit(self, job: Job) -> None:
        self._waiting.append(job)
        if len(self._waiting) in {1, job.scorer.largest_batch}:
            self._wake.set()

    def hurry(self) -> None:
        """A caller is held up until its windows are scored, so waiting for company is no saving."""
        self._hurried = bool(self._waiting)
        self._wake.set()

    async def run(self) -> None:
        while True:
            await self._until_due()
            if batch := self._take():
                await self._score(batch)

    async def _until_due(self) -> None:
        while (wait := self._seconds_to_wait()) != 0:
            self._wake.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._wake.wait()

    def _seconds_to_wait(self) -> float | None:
        if not self._waiting:
            self._hurried = False
            return None
        oldest = self._waiting[0]
        if self._hurried or len(self._waiting) >= oldest.scorer.largest_batch:
            return 0
        left = oldest.submitted + self._settings.wait_seconds - time.monotonic()
        return left if left > TIMER_RESOLUTION else 0

    def _take(self) -> list[Job]:
        """The most urgent window, and the next in line of those that can share its batch."""
        stale = time.monotonic() - self._settings.shed_after_seconds
        for job in self._waiting:
            if job.submitted < stale and not job.can_wait:
                job.finish(Drop.OVERLOAD)
        in_turn = sorted((job for job in self._waiting if not job.answer.done()), key=attrgetter("turn"))
        batch = in_turn[0].batch_from(in_turn) if in_turn else []
        taken = set(batch)
        self._waiting = [job for job in self._waiting if job not in taken and not job.answer.done()]
        return batch

    async def _score(self, batch: Sequence[Job]) -> None:
        started = time.monotonic()
        try:
            async with asyncio.timeout(LONGEST_BATCH_SECONDS):
                rows = await batch[0].scorer.score(np.stack([job.samples for job in batch]))
        except Exception:
            log.exception("The model failed on a batch of %d", len(batch))
            rows = np.full((len(batch), 1), np.nan, np.float32)
        metrics.INFERENCE.observe(time.monotonic() - started)
        metrics.BATCH_SIZE.observe(len(batch))
        for job, logits in zip(batch, rows, strict=True):
            metrics.QUEUE_WAIT.observe(started - job.submitted)
            job.finish(logits if np.isfinite(logits).all() else Drop.MODEL_ERROR)

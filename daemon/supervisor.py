"""Owns the store and the outbox on behalf of this node's calls."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection

from ..config.settings import Settings
from ..pipelines.screening.results import Reason
from . import metrics
from .events import Event
from .messages import Admit, Admitted, CallRefusedError, Progress
from .mqtt.publisher import Publisher
from .store import leases, ledger, outbox
from .store.database import Database, StoreUnavailableError
from .store.pseudonyms import Pseudonyms

log = logging.getLogger(__name__)
Answer = TypeVar("Answer")

TICK_SECONDS = 0.5
RETRY_SECONDS = 0.5
RENEWALS_PER_LEASE, RENEWALS_AWAITED = 10, 3


class Supervisor:
    def __init__(
        self, settings: Settings, node: str, database: Database, pseudonyms: Pseudonyms, publisher: Publisher
    ) -> None:
        self.node = node
        self.database = database
        self.pseudonyms = pseudonyms
        self.publisher = publisher
        self.can_record = False
        self._settings = settings
        self._progress: dict[str, Progress] = {}
        self._hang_ups: dict[str, Callable[[Reason | None], None]] = {}
        self._unowned: set[str] = set()

    async def start(self) -> None:
        """Raises InputError if a running daemon has this node's name."""
        seconds, seen = self._settings.lease_seconds, await self.database.read(leases.expiry, self.node)
        # A store in the data folder needs no such wait: the folder's lock proves that the last run is over.
        if seen is not None and self._settings.database_url:
            wait = RENEWALS_AWAITED * seconds / RENEWALS_PER_LEASE
            log.info("Waiting %g s to see whether a running daemon renews the lease of %s", wait, self.node)
            await asyncio.sleep(wait)
        self._count(await self._write(lambda link: leases.take_up(link, self.node, seconds, seen)))

    async def admit(self, request: Admit) -> Admitted:
        written: list[str] = []

        def write(connection: Connection) -> Admitted:
            admitted = ledger.admit(connection, request, self._settings.site, self.node)
            written.append(admitted.source.key)
            return admitted

        try:
            admitted = await self._write(write)
        except StoreUnavailableError as error:
            # A commit can succeed and its answer be lost. Subscribers then see the call start, and need its end.
            self._unowned.update(written)
            raise CallRefusedError("unready", "The store cannot record calls just now.") from error
        self.publisher.outbox_changed()
        return admitted

    def on_hang_up(self, key: str, hang_up: Callable[[Reason | None], None]) -> None:
        """Call back if the call is withdrawn, voided, erased or ended from elsewhere."""
        self._hang_ups[key] = hang_up

    def report(self, progress: Progress, score: Event | None = None) -> None:
        self._progress[progress.source.key] = progress
        if score:
            self.publisher.offer(score)

    async def raise_alert(self, progress: Progress) -> Event | None:
        if alert := await self._persist(lambda link: ledger.raise_alert(link, progress)):
            metrics.ALERTS.inc()
            self.publisher.outbox_changed()
        return alert

    async def end(self, progress: Progress) -> ledger.Ending | None:
        self._progress.pop(progress.source.key, None)
        self._hang_ups.pop(progress.source.key, None)
        ending = await self._persist(lambda link: ledger.end_call(link, progress))
        self._count([ending] if ending else [])
        return ending

    async def act_on_changes(self) -> None:
        """After a write that may have added events or asked for a live call to end."""
        self.publisher.outbox_changed()
        await self._hang_up_unwanted()

    async def _hang_up_unwanted(self) -> None:
        watched = dict(self._hang_ups)
        unwanted = await self.database.read(leases.calls_to_end, self.node, watched) if watched else {}
        for key in unwanted.keys() & watched.keys():
            watched[key](unwanted[key])

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_every(TICK_SECONDS, self._tick))
            tasks.create_task(_every(self._settings.lease_seconds / RENEWALS_PER_LEASE, self._renew))

    async def _tick(self) -> None:
        metrics.TASKS.set(len(asyncio.all_tasks()))
        count, oldest = await self.database.read(outbox.backlog, self.node)
        metrics.OUTBOX_EVENTS.set(count)
        metrics.OUTBOX_AGE.set(time.time() - oldest if oldest else 0)
        if count:  # other nodes can add to this one's outbox, and cannot wake it
            self.publisher.outbox_changed()
        await self._hang_up_unwanted()
        if reports := list(self._progress.values()):
            self._progress.clear()
            await self._write(lambda link: ledger.save_progress(link, reports))

    async def _renew(self) -> None:
        self._count(await self._write(lambda link: leases.renew(link, self.node, self._settings.lease_seconds)))
        if keys := set(self._unowned):
            self._count(await self._write(lambda link: leases.abandon(link, keys)))
            self._unowned -= keys

    async def _persist(self, work: Callable[[Connection], Answer]) -> Answer:
        """An alert or an ending waits for as long as the store is away."""
        while True:
            with suppress(StoreUnavailableError):
                return await self._write(work)
            await asyncio.sleep(RETRY_SECONDS)

    async def _write(self, work: Callable[[Connection], Answer]) -> Answer:
        try:
            answer = await self.database.write(work)
        except StoreUnavailableError as error:
            if self.can_record:
                log.error("The store takes no writes, so new calls are refused: %s", error)  # noqa: TRY400
            self._set_can_record(can_record=False)
            raise
        if not self.can_record:
            log.info("The store takes writes")
        self._set_can_record(can_record=True)
        return answer

    def _set_can_record(self, *, can_record: bool) -> None:
        self.can_record = can_record
        metrics.STORE_WRITABLE.set(can_record)

    def _count(self, endings: Iterable[ledger.Ending]) -> None:
        for result, _, is_probe in endings:
            self.publisher.outbox_changed()
            if is_probe:
                continue
            metrics.CALLS.labels(result.outcome).inc()
            if result.reason:
                metrics.NOT_ASSESSABLE.labels(result.reason).inc()


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        with suppress(StoreUnavailableError):
            await chore()

"""Puts one node together, runs it, and takes it down in the order that loses nothing."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, closing, suppress

from aiohttp import web

from ..config.settings import Settings
from ..models.errors import InputError
from . import metrics
from .api.app import build_app
from .calls.batcher import Batcher
from .calls.serving import ModelLoader, ServedModel
from .calls.switchboard import Switchboard
from .data_folder import DataFolder
from .mqtt.connection import BrokerAddress
from .mqtt.publisher import Publisher
from .probe import probe_periodically
from .store import leases, retention
from .store.database import Database, StoreUnavailableError
from .store.pseudonyms import Pseudonyms
from .store.results import remember_baseline
from .supervisor import Supervisor
from .tls import server_tls

log = logging.getLogger(__name__)

BACKLOG = 1024
FLUSH_SECONDS = 5
# A local device does one batch at a time; a deployment has several replicas to keep busy.
REMOTE_BATCHES = 8


class Node:
    def __init__(self, settings: Settings, name: str, broker: BrokerAddress) -> None:
        self._settings = settings
        self._name = name
        self._broker = broker
        self._folder = DataFolder(settings)
        self._loader = ModelLoader(settings)
        self._stop = asyncio.Event()
        self._reload = asyncio.Event()

    async def run(self, on_ready: Callable[[int], None]) -> None:
        """Serve until SIGTERM or SIGINT. `on_ready` gets the HTTP port."""
        loop, settings = asyncio.get_running_loop(), self._settings
        loop.add_signal_handler(signal.SIGHUP, self._reload.set)
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._stop.set)
        async with aclosing(self._loader):
            with closing(Database(self._folder.database_url)) as database:
                pseudonyms = Pseudonyms(self._folder.pseudonym_key)
                await database.migrate()
                publisher = Publisher(self._broker, database, settings.site, self._name)
                try:
                    await database.write(pseudonyms.check_store)
                    await self._serve(Supervisor(settings, self._name, database, pseudonyms, publisher), on_ready)
                except StoreUnavailableError as error:  # only while starting; later, the node waits for the store
                    raise InputError(f"Cannot write to the store: {error}") from error
                with suppress(StoreUnavailableError):
                    await database.write(leases.give_up, self._name)

    async def _serve(self, supervisor: Supervisor, on_ready: Callable[[int], None]) -> None:
        settings, batcher = self._settings, Batcher(self._settings.batching)
        switchboard = Switchboard(settings, await self._load_model(supervisor.database), batcher, supervisor)
        switchboard.model.advertise(current=True)
        await supervisor.start()
        async with self._listening(switchboard) as port, asyncio.TaskGroup() as tasks:
            publishing = tasks.create_task(supervisor.publisher.run())
            chores = [supervisor.run(), switchboard.watch(), self._reload_on_request(switchboard)]
            chores += [probe_periodically(switchboard), retention.enforce(supervisor.database, settings.retention)]
            chores += [batcher.run() for _ in range(REMOTE_BATCHES if settings.scoring_url else 1)]
            running = [tasks.create_task(chore) for chore in chores]
            # Start-up leaves a million objects that never die. Collections need not walk them again.
            gc.freeze()
            on_ready(port)
            await self._stop.wait()
            log.info("Draining for at most %g s", settings.drain_seconds)
            await switchboard.drain(settings.drain_seconds)
            supervisor.publisher.close()
            await asyncio.wait([publishing], timeout=FLUSH_SECONDS)
            for task in (publishing, *running):
                task.cancel()

    @asynccontextmanager
    async def _listening(self, switchboard: Switchboard) -> AsyncIterator[int]:
        settings = self._settings
        runner = web.AppRunner(build_app(switchboard, self._folder.admin_token), access_log=None, shutdown_timeout=1)
        try:
            await runner.setup()
            await web.TCPSite(
                runner,
                settings.host,
                settings.port,
                ssl_context=server_tls(settings),
                backlog=BACKLOG,
                reuse_port=settings.workers > 1,
            ).start()
            yield runner.addresses[0][1]
        finally:
            await runner.cleanup()

    async def _load_model(self, database: Database) -> ServedModel:
        model = await self._loader.load()
        await database.write(remember_baseline, model.manifest.model_id, model.manifest.baseline)
        return model

    async def _reload_on_request(self, switchboard: Switchboard) -> None:
        while await self._reload.wait():
            self._reload.clear()
            try:
                model = await self._load_model(switchboard.supervisor.database)
            except Exception as error:
                is_a_bug = not isinstance(error, InputError | OSError | StoreUnavailableError)
                log.error("The model was not reloaded; the present one stays: %s", error, exc_info=is_a_bug)  # noqa: TRY400
                metrics.RELOADS.labels("failed").inc()
            else:
                switchboard.model.advertise(current=False)
                switchboard.model = model
                model.advertise(current=True)
                metrics.RELOADS.labels("done").inc()

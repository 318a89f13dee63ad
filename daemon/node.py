"""Puts one node together, runs it, and takes it down in the order that loses nothing."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress

from aiohttp import web

from ..config.settings import Settings
from .api.app import build_app
from .calls.batcher import Batcher
from .calls.serving import ServedModel, load_model
from .calls.switchboard import Switchboard
from .data_folder import DataFolder
from .mqtt.connection import BrokerAddress
from .mqtt.publisher import Publisher
from .store import leases
from .store.database import Database, StoreUnavailableError
from .store.pseudonyms import Pseudonyms
from .store.results import remember_baseline
from .supervisor import Supervisor
from .tls import server_tls

log = logging.getLogger(__name__)

BACKLOG = 1024
FLUSH_SECONDS = 5


class Node:
    def __init__(self, settings: Settings, name: str, broker: BrokerAddress) -> None:
        self._settings = settings
        self._name = name
        self._broker = broker
        self._folder = DataFolder(settings)
        self._device_thread = ThreadPoolExecutor(1, "scoring")
        self._stop = asyncio.Event()
        self._reload = asyncio.Event()

    async def run(self, on_ready: Callable[[int], None]) -> None:
        """Serve until SIGTERM or SIGINT. `on_ready` gets the HTTP port."""
        loop, settings = asyncio.get_running_loop(), self._settings
        for number, event in ((signal.SIGTERM, self._stop), (signal.SIGINT, self._stop), (signal.SIGHUP, self._reload)):
            loop.add_signal_handler(number, event.set)
        with closing(Database(self._folder.database_url)) as database, self._device_thread:
            pseudonyms = Pseudonyms(self._folder.pseudonym_key)
            await database.migrate()
            await database.write(pseudonyms.check_store)
            publisher = Publisher(self._broker, database, settings.site, self._name)
            supervisor = Supervisor(settings, self._name, database, pseudonyms, publisher)
            batcher = Batcher(settings.batching)
            switchboard = Switchboard(settings, await self._load_model(database), batcher, supervisor)
            switchboard.model.advertise(current=True)
            await supervisor.start()
            async with self._listening(switchboard) as port, asyncio.TaskGroup() as tasks:
                publishing = tasks.create_task(publisher.run())
                chores = (supervisor.run(), batcher.run(), switchboard.watch(), self._reload_on_request(switchboard))
                running = [tasks.create_task(chore) for chore in chores]
                # Start-up leaves a million objects that never die. Collections need not walk them again.
                gc.freeze()
                on_ready(port)
                await self._stop.wait()
                log.info("Draining for at most %g s", settings.drain_seconds)
                await switchboard.drain(settings.drain_seconds)
                publisher.close()
                await asyncio.wait([publishing], timeout=FLUSH_SECONDS)
                for task in (publishing, *running):
                    task.cancel()
            with suppress(StoreUnavailableError):
                await database.write(leases.give_up, self._name)

    @asynccontextmanager
    async def _listening(self, switchboard: Switchboard) -> AsyncIterator[int]:
        settings = self._settings
        runner = web.AppRunner(build_app(switchboard, self._folder.admin_token), access_log=None, shutdown_timeout=1)
        try:
            await runner.setup()
            await web.TCPSite(
                runner, settings.host, settings.port, ssl_context=server_tls(settings), backlog=BACKLOG
            ).start()
            yield runner.addresses[0][1]
        finally:
            await runner.cleanup()

    async def _load_model(self, database: Database) -> ServedModel:
        model = await load_model(self._settings, self._device_thread)
        await database.write(remember_baseline, model.manifest.model_id, model.manifest.baseline)
        return model

    async def _reload_on_request(self, switchboard: Switchboard) -> None:
        while await self._reload.wait():
            self._reload.clear()
            try:
                model = await self._load_model(switchboard.supervisor.database)
            except Exception:
                log.exception("The model was not reloaded; the present one stays")
            else:
                switchboard.model.advertise(current=False)
                switchboard.model = model
                model.advertise(current=True)

"""Runs several nodes as processes that share the ports and the store.

Each is a whole node, so workers coordinate exactly as separate machines do: through the store.
"""

import asyncio
import logging
import multiprocessing
import os
import shutil
import signal
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection
from multiprocessing.context import SpawnProcess

from ..config.settings import Settings
from ..models.errors import InputError
from .data_folder import DataFolder
from .logs import start_logging
from .mqtt.connection import BrokerAddress
from .store.database import Database

log = logging.getLogger(__name__)

RESTART_SECONDS = 1


class Workers:
    def __init__(self, settings: Settings, folder: DataFolder, embedded_broker: BrokerAddress | None) -> None:
        self._settings = settings
        self._folder = folder
        self._embedded_broker = embedded_broker
        self._processes: set[SpawnProcess] = set()
        self._ready: set[int] = set()
        self._stopping = False

    async def run(self, on_ready: Callable[[int], None]) -> None:
        await self._prepare()
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._pass_on, number)
        try:
            await asyncio.gather(*(self._keep_running(index, on_ready) for index in range(self._settings.workers)))
        finally:
            for process in self._processes:
                process.kill()

    async def _prepare(self) -> None:
        """Do once what the workers would otherwise race to do."""
        _ = self._folder.admin_token, self._folder.pseudonym_key
        with closing(Database(self._folder.database_url)) as database:
            await database.migrate()
        shared_metrics = self._folder.path / "metrics"
        shutil.rmtree(shared_metrics, ignore_errors=True)
        shared_metrics.mkdir()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(shared_metrics)

    def _pass_on(self, number: int) -> None:
        self._stopping |= number != signal.SIGHUP
        for process in self._processes:
            if process.pid and process.exitcode is None:
                os.kill(process.pid, signal.SIGTERM if self._stopping else number)

    async def _keep_running(self, index: int, on_ready: Callable[[int], None]) -> None:
        from prometheus_client.multiprocess import mark_process_dead

        context = multiprocessing.get_context("spawn")
        while not self._stopping:
            hear, tell = context.Pipe(duplex=False)
            name = f"{self._folder.node}.{index}"
            process = context.Process(target=_work, args=(self._settings, name, self._embedded_broker, tell))
            with hear:
                with tell:
                    process.start()
                self._processes.add(process)
                self._note_start(index, await _first_word(hear), on_ready)
            await _readable(process.sentinel)
            process.join()
            self._processes.remove(process)
            mark_process_dead(process.pid)  # type: ignore[no-untyped-call]
            if not self._stopping:
                log.error("Worker %s ended with status %s, and is being started again", name, process.exitcode)
                await asyncio.sleep(RESTART_SECONDS)

    def _note_start(self, index: int, failure: str | None, on_ready: Callable[[int], None]) -> None:
        if index in self._ready or self._stopping:
            if failure and not self._stopping:
                log.error("Worker %d did not start: %s", index, failure)
            return
        if failure:
            raise InputError(failure)
        self._ready.add(index)
        if len(self._ready) == self._settings.workers:
            on_ready(self._settings.port)


async def _first_word(pipe: Connection) -> str | None:
    """None once the worker is ready, or why it will not be."""
    await _readable(pipe.fileno())
    try:
        failure: str | None = pipe.recv()
    except EOFError:
        return "A worker ended while starting."
    return failure


async def _readable(descriptor: int) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(descriptor)


def _work(settings: Settings, name: str, embedded_broker: BrokerAddress | None, tell: Connection) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until the node is there to hear it
    start_logging(settings.log_level)

    import uvloop

    from .node import Node

    async def run() -> None:
        # An orphan would keep the ports and its node's name from the next start.
        if parent := multiprocessing.parent_process():
            asyncio.get_running_loop().add_reader(parent.sentinel, os._exit, 1)
        await Node(settings, name, embedded_broker or BrokerAddress.configured(settings)).run(lambda _: tell.send(None))

    try:
        uvloop.run(run())
    except (InputError, OSError) as error:
        tell.send(str(error))

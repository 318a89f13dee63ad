"""Keeps a broker connection up, and sends it the outbox and the best-effort scores."""

import asyncio
import heapq
import logging
from collections import deque
from contextlib import suppress
from operator import attrgetter

import aiomqtt

from .. import metrics
from ..events import Event, topic_root
from ..store import outbox
from ..store.database import Database, StoreUnavailableError
from .connection import MOST_IN_FLIGHT, BrokerAddress

log = logging.getLogger(__name__)

MOST_SCORES_WAITING = 2000
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.2, 3
REFUSED_LOGIN = ("Bad user name or password", "Not authorized")


class Publisher:
    def __init__(self, broker: BrokerAddress, database: Database, site: str, node: str) -> None:
        self._broker = broker
        self._database = database
        self._node = node
        self._status_topic = f"{topic_root(site)}/status/{node}"
        self._scores: deque[Event] = deque()
        self._unmarked: list[str] = []
        self._wake = asyncio.Event()
        self._outbox_changed = True
        self._closing = False
        self.connected = False

    def outbox_changed(self) -> None:
        self._outbox_changed = True
        self._wake.set()

    def offer(self, score: Event) -> None:
        """Send it if that can be done now. A stale score is of no use to anyone."""
        if self.connected and len(self._scores) < MOST_SCORES_WAITING:
            self._scores.append(score)
            self._wake.set()
        else:
            metrics.SCORES_UNSENT.inc()

    def close(self) -> None:
        """Have `run` return once the outbox is empty, or at once if the broker is away."""
        self._closing = True
        self.outbox_changed()

    async def run(self) -> None:
        delay, logged = FIRST_RETRY_SECONDS, ""
        while not self._closing:
            try:
                await self._connect_and_send()
            except* (aiomqtt.MqttError, OSError) as errors:
                cause = str(errors.exceptions[0])
                if self.connected or cause != logged:
                    _log_absence(logged := cause)
                delay = FIRST_RETRY_SECONDS if self.connected else delay
                delay = min(2 * delay, LONGEST_RETRY_SECONDS)
                self._set_connected(connected=False)
                await asyncio.sleep(delay)

    async def _connect_and_send(self) -> None:
        will = aiomqtt.Will(self._status_topic, "offline", qos=1, retain=True)
        async with self._broker.client(f"voxscreen-{self._node}", will) as client, asyncio.TaskGroup() as tasks:
            await client.publish(self._status_topic, "online", qos=1, retain=True)
            log.info("Connected to the broker at %s:%d", self._broker.host, self._broker.port)
            self._set_connected(connected=True)
            # Nothing is subscribed to, but only a reader learns at once that an idle connection has dropped.
            watcher = tasks.create_task(anext(client.messages))
            self._outbox_changed = True
            while self._outbox_changed or not self._closing:
                await self._wait_for_work()
                await self._send(client)
            await client.publish(self._status_topic, "offline", qos=1, retain=True)
            watcher.cancel()

    async def _wait_for_work(self) -> None:
        if not (self._outbox_changed or self._scores):
            self._wake.clear()
            await self._wake.wait()

    async def _send(self, client: aiomqtt.Client) -> None:
        owed = await self._next_owed()
        scores, self._scores = self._scores, deque()
        if not owed:
            for score in scores:
                await client.publish(score.topic, score.body)
            return
        # Merged by time for the scores. The outbox keeps its own order whatever the clock does.
        ordered = heapq.merge(owed, scores, key=attrgetter("time"))
        async with asyncio.TaskGroup() as sending:
            for event in ordered:
                sending.create_task(client.publish(event.topic, event.body, qos=int(event in owed)))
        self._unmarked = [event.id for event in owed]
        self._outbox_changed = True

    async def _next_owed(self) -> list[Event]:
        """Nothing more is taken until the last lot is marked, or a full disk would have it sent over and over."""
        if not self._outbox_changed:
            return []
        self._outbox_changed = False
        with suppress(StoreUnavailableError):
            if self._unmarked:
                await self._database.write(outbox.mark_delivered, self._unmarked)
                self._unmarked = []
            return await self._database.read(outbox.owed, self._node, MOST_IN_FLIGHT)
        return []

    def _set_connected(self, *, connected: bool) -> None:
        self.connected = connected
        metrics.BROKER_CONNECTED.set(connected)


def _log_absence(cause: str) -> None:
    if cause.endswith(REFUSED_LOGIN):
        log.error("No broker: it refused the login in mqtt_url, so no alert goes out until that is right: %s", cause)
    else:
        log.warning("No broker; events wait in the outbox: %s", cause)

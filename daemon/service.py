"""The whole daemon: its data folder, its broker, and its node or workers."""

import asyncio
import logging
import os
import resource
import signal
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace

from ..config.addresses import local_url
from ..config.settings import Settings
from ..models.errors import InputError
from .data_folder import DataFolder
from .logs import start_logging
from .mqtt.connection import BrokerAddress
from .ports import check_ports

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Serving:
    """How to reach a daemon that is ready."""

    url: str
    folder: DataFolder
    broker: BrokerAddress
    """With the read-only login, if the broker is the embedded one."""


async def serve(settings: Settings, when_ready: Callable[[Serving], Awaitable[None]]) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is a model to replace
    start_logging(settings.log_level)
    os.umask(0o077)
    # Each call holds a socket, and the usual soft limit is 1,024.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    folder = DataFolder(settings)
    async with AsyncExitStack() as stack:
        stack.enter_context(folder.claimed())
        check_ports(settings)
        if settings.mqtt_url:
            broker = for_subscribers = BrokerAddress.configured(settings)
        else:
            from .mqtt.embedded import SUBSCRIBER, embedded_broker

            broker = await stack.enter_async_context(embedded_broker(settings.broker_port, folder.subscriber_password))
            for_subscribers = replace(broker, username=SUBSCRIBER, password=folder.subscriber_password)

        def on_ready(port: int) -> None:
            url = local_url(settings.host, port, tls=settings.tls_certificate is not None)
            stack.callback(asyncio.create_task(_logged(when_ready(Serving(url, folder, for_subscribers)))).cancel)

        if settings.workers > 1:
            from .workers import Workers

            await Workers(settings, folder, None if settings.mqtt_url else broker).run(on_ready)
        else:
            from .node import Node

            await Node(settings, folder.node, broker).run(on_ready)


async def _logged(extra: Awaitable[None]) -> None:
    """What is done once ready is no reason to stop serving."""
    try:
        await extra
    except InputError as error:
        log.error("%s", error)  # noqa: TRY400
    except Exception:
        log.exception("The daemon is serving, but what was to follow its start failed")

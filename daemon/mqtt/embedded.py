"""A broker for trials: loopback only, MQTT 3.1.1 only, and it forgets everything when it stops."""

import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.errors import BrokerError
from amqtt.plugins.base import BaseAuthPlugin, BaseTopicPlugin
from amqtt.session import Session

from ...models.errors import InputError
from .connection import BrokerAddress

HOST = "127.0.0.1"
DAEMON, SUBSCRIBER = "daemon", "subscriber"


class Logins(BaseAuthPlugin):  # type: ignore[misc]
    @dataclass
    class Config:
        passwords: dict[str, str] = field(default_factory=dict)

    async def authenticate(self, *, session: Session) -> bool:
        expected = self._get_config_option("passwords").get(session.username)
        # A subscriber's last will would be a way to publish.
        allowed = expected is not None and (session.username == DAEMON or not session.will_flag)
        return allowed and hmac.compare_digest(expected.encode(), (session.password or "").encode())


class OnlyDaemonPublishes(BaseTopicPlugin):  # type: ignore[misc]
    @dataclass
    class Config:
        pass

    async def topic_filtering(
        self,
        *,
        session: Session | None = None,
        topic: str | None = None,  # noqa: ARG002
        action: Action | None = None,
    ) -> bool:
        return action != Action.PUBLISH or (session is not None and session.username == DAEMON)


@asynccontextmanager
async def embedded_broker(port: int, subscriber_password: str) -> AsyncIterator[BrokerAddress]:
    """Gives the address with the daemon's own login."""
    passwords = {DAEMON: secrets.token_hex(24), SUBSCRIBER: subscriber_password}
    plugins = {f"{__name__}.Logins": {"passwords": passwords}, f"{__name__}.OnlyDaemonPublishes": {}}
    broker = Broker({"listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}}, "plugins": plugins})
    try:
        await broker.start()
    except BrokerError as error:
        raise InputError(f"The embedded broker cannot listen on port {port}. Set broker_port or mqtt_url.") from error
    try:
        yield BrokerAddress(HOST, port, DAEMON, passwords[DAEMON])
    finally:
        await broker.shutdown()

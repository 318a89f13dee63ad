"""How to reach a broker."""

import socket
import ssl
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

import aiomqtt

from ...config.settings import Settings
from ..tls import broker_tls

KEEPALIVE_SECONDS = 10
TIMEOUT_SECONDS = 10
MOST_IN_FLIGHT = 200


@dataclass(frozen=True)
class BrokerAddress:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    @classmethod
    def configured(cls, settings: Settings) -> Self:
        parts = urlsplit(settings.mqtt_url.get_secret_value() if settings.mqtt_url else "")
        tls = broker_tls(settings) if parts.scheme == "mqtts" else None
        username, password = (part and unquote(part) for part in (parts.username, parts.password))
        return cls(parts.hostname or "", parts.port or (8883 if tls else 1883), username, password, tls)

    def client(self, identifier: str | None = None, will: aiomqtt.Will | None = None) -> aiomqtt.Client:
        """A new one for each attempt, since a client that failed to connect cannot be used again."""
        client = aiomqtt.Client(
            self.host,
            self.port,
            username=self.username,
            password=self.password,
            identifier=identifier,
            will=will,
            tls_context=self.tls,
            keepalive=KEEPALIVE_SECONDS,
            timeout=TIMEOUT_SECONDS,
            max_inflight_messages=MOST_IN_FLIGHT,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )
        client.pending_calls_threshold = 10 * MOST_IN_FLIGHT
        return client

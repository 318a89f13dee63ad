"""Workers listen with SO_REUSEPORT, which would as readily share a port with another daemon's workers."""

import errno
import os
import socket
from contextlib import ExitStack

from ..config.settings import Settings
from ..models.errors import InputError

TCP, UDP = socket.SOCK_STREAM, socket.SOCK_DGRAM


def check_ports(settings: Settings) -> None:
    """Bind each port without sharing it. All are held at once, so two settings cannot name the same one."""
    wanted = [
        ("port", settings.host, settings.port, TCP),
        ("audiosocket_port", str(settings.audiosocket.host), settings.audiosocket_port, TCP),
    ]
    if siprec := settings.siprec:
        wanted += [("siprec.port", str(siprec.host), siprec.port, kind) for kind in (TCP, UDP)]
        wanted += [("siprec.tls_port", str(siprec.host), siprec.tls_port, TCP)]
    with ExitStack() as held:
        for setting, host, port, kind in wanted:
            try:
                if port:
                    _bind(held, host, port, kind)
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    raise InputError(f"Port {port} on {host} is in use. Free it, or change `{setting}`.") from error
                cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
                raise InputError(f"Cannot listen on {host}, port {port} (`{setting}`): {cause}.") from error


def _bind(held: ExitStack, host: str, port: int, kind: socket.SocketKind) -> None:
    family, *_, address = min(socket.getaddrinfo(host or None, port, type=kind, flags=socket.AI_PASSIVE))  # IPv4 first
    if kind == TCP:
        held.enter_context(socket.create_server(address, family=family))
    else:
        held.enter_context(socket.socket(family, kind)).bind(address)

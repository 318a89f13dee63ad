"""The UDP ports that RTP arrives on."""

import asyncio
import random
import socket
from collections import deque
from contextlib import ExitStack, suppress

from ....config.routes import Siprec
from ..listeners import Doorkeeper

MOST_TRIES = 200
# About a minute of audio. Beyond it, datagrams are dropped and count as lost.
MOST_WAITING = 3000
LONGEST_DATAGRAM = 1500
SOCKET_BUFFER_BYTES = 1 << 20
# A sender is live once this many takes in a row have each found a few datagrams.
STEADY_TAKES, FEW_DATAGRAMS = 20, 12


class NoPortError(Exception):
    pass


class RtpPort:
    """An even port, and the next one for RTCP. That is never read: it is held so that reports do not bounce."""

    def __init__(self, settings: Siprec, door: Doorkeeper) -> None:
        self._door = door
        self._waiting: deque[bytes] = deque()
        self._rtp, self._rtcp = _bind_pair(settings)
        self._rtp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, SOCKET_BUFFER_BYTES)
        self._rtcp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 0)
        self.number: int = self._rtp.getsockname()[1]
        self._steady_takes = 0
        self._wake_for_each()

    def take(self) -> deque[bytes]:
        """All that has arrived. A live sender's datagrams wait in the kernel, which a recording's would overflow."""
        self._read()
        taken, self._waiting = self._waiting, deque()
        before = self._steady_takes
        self._steady_takes = before + 1 if 0 < len(taken) <= FEW_DATAGRAMS else 0
        if self._steady_takes == STEADY_TAKES:
            self._stop_waking()
        elif before >= STEADY_TAKES and not self._steady_takes:
            self._wake_for_each()
        return taken

    def close(self) -> None:
        self._stop_waking()
        self._rtp.close()
        self._rtcp.close()

    def _wake_for_each(self) -> None:
        asyncio.get_running_loop().add_reader(self._rtp.fileno(), self._read)

    def _stop_waking(self) -> None:
        asyncio.get_running_loop().remove_reader(self._rtp.fileno())

    def _read(self) -> None:
        with suppress(BlockingIOError):
            for _ in range(MOST_WAITING):
                datagram, source = self._rtp.recvfrom(LONGEST_DATAGRAM + 1)
                is_wanted = self._door.admits(source[0]) and len(datagram) <= LONGEST_DATAGRAM
                if is_wanted and len(self._waiting) < MOST_WAITING:
                    self._waiting.append(datagram)


def _bind_pair(settings: Siprec) -> tuple[socket.socket, socket.socket]:
    """The kernel decides who has a port, so workers share the range. At random, so that none is soon reused."""
    first, last = settings.rtp_ports
    even = range(first + first % 2, last, 2)
    family = socket.AF_INET6 if ":" in str(settings.host) else socket.AF_INET
    for number in random.sample(even, min(len(even), MOST_TRIES)):
        with suppress(OSError), ExitStack() as unless_bound:
            rtp, rtcp = (unless_bound.enter_context(socket.socket(family, socket.SOCK_DGRAM)) for _ in range(2))
            rtp.bind((str(settings.host), number))
            rtcp.bind((str(settings.host), number + 1))
            rtp.setblocking(False)  # noqa: FBT003
            unless_bound.pop_all()
            return rtp, rtcp
    raise NoPortError

"""On a busy node, has the kernel wake the loop for a few packets at a time. Waking is most of a packet's cost."""

import socket
from contextlib import suppress

BUSY_CALLS = 150
STEADY_PACKETS_A_SECOND = 40
# Three of Twilio's frames, or of linear audio's at 8 kHz.
BYTES_AT_A_TIME = 900


class Coalescer:
    """A sender's last few bytes wait for the next `adjust`, so this is worth it only when cores are short."""

    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._packets = 0
        self._is_on = False

    def adjust(self, packets_so_far: int, live_calls: int) -> None:
        """Once a second."""
        is_wanted = live_calls >= BUSY_CALLS and packets_so_far - self._packets >= STEADY_PACKETS_A_SECOND
        self._packets = packets_so_far
        if is_wanted != self._is_on:
            self._is_on = is_wanted
            with suppress(OSError):  # the connection has just closed
                self._link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, BYTES_AT_A_TIME if is_wanted else 1)

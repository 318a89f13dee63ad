"""Server transactions (RFC 3261 17.2): a repeated request gets the same response, and has no second effect."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

from .sip import SipRequest

T1, T2 = 0.5, 4.0
LIFETIME_SECONDS = 64 * T1
MOST_TRANSACTIONS = 20_000


@dataclass(frozen=True)
class Peer:
    transport: Literal["udp", "tcp", "tls"]
    address: tuple[str, int]
    send: Callable[[bytes, SipRequest], None]


class Transaction:
    def __init__(self, request: SipRequest, peer: Peer) -> None:
        self.request, self.peer = request, peer
        self.tag = request.to_tag or secrets.token_hex(8)
        self.code = 0
        self.expires_at = time.monotonic() + LIFETIME_SECONDS
        self._response = b""
        self._timer: asyncio.TimerHandle | None = None

    def respond(self, code: int, headers: Mapping[str, str] | None = None, body: bytes = b"") -> None:
        """Only the first final response counts."""
        if self.code >= HTTPStatus.OK:
            return
        self.code = code
        self._response = self.request.response(code, self.peer.address, self.tag, headers or {}, body)
        # A 200 is repeated on any transport, since a later hop may be UDP (13.3.1.4).
        is_unreliable = code == HTTPStatus.OK or (code > HTTPStatus.OK and self.peer.transport == "udp")
        if self.request.method == "INVITE" and is_unreliable:
            self._repeat_until_acknowledged(T1)
        else:
            self.repeat()

    def repeat(self) -> None:
        if self._response:
            self.peer.send(self._response, self.request)

    def stop_repeating(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _repeat_until_acknowledged(self, wait: float) -> None:
        self.repeat()
        if time.monotonic() + wait < self.expires_at:
            self._timer = asyncio.get_running_loop().call_later(
                wait, self._repeat_until_acknowledged, min(2 * wait, T2)
            )


class Transactions:
    """Keyed by dialog and CSeq, not by branch, which the ACK to a 200 does not share with its INVITE."""

    def __init__(self) -> None:
        self._recent: dict[tuple[object, ...], Transaction] = {}

    def find(self, request: SipRequest, method: str) -> Transaction | None:
        self._forget_old()
        return self._recent.get((request.dialog, request.sequence, method))

    def add(self, request: SipRequest, peer: Peer) -> Transaction:
        transaction = self._recent[request.dialog, request.sequence, request.method] = Transaction(request, peer)
        return transaction

    def close(self) -> None:
        for transaction in self._recent.values():
            transaction.stop_repeating()

    def _forget_old(self) -> None:
        while self._recent:
            key, oldest = next(iter(self._recent.items()))
            if oldest.expires_at > time.monotonic() and len(self._recent) < MOST_TRANSACTIONS:
                return
            self._recent.pop(key).stop_repeating()

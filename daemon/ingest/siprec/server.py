"""Hands each SIP request to its recording session, or answers it at once."""

import asyncio
import logging

from ....config.routes import Siprec
from ....models.errors import InputError
from ... import metrics
from ...calls.call import report_bad_input
from ...calls.switchboard import Switchboard
from ..listeners import Doorkeeper, cancel_all
from .dialog import CAPABILITIES, EXTENSIONS, METHODS
from .session import ROUTE, Session
from .sip import SipRequest, parse_request
from .transactions import Peer, Transaction, Transactions

log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, switchboard: Switchboard, settings: Siprec) -> None:
        self.door = Doorkeeper(ROUTE, settings)
        self._switchboard, self._settings = switchboard, settings
        self._transactions = Transactions()
        self._sessions: dict[tuple[str, str | None], Session] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def receive(self, message: bytes, peer: Peer) -> None:
        try:
            request = parse_request(message)
        except InputError as error:
            report_bad_input(ROUTE, str(error))
        else:
            if request:
                self._match(request, peer)

    async def aclose(self) -> None:
        await cancel_all(self._tasks)
        self._transactions.close()

    def _match(self, request: SipRequest, peer: Peer) -> None:
        if request.method == "ACK":
            if invite := self._transactions.find(request, "INVITE"):
                invite.stop_repeating()
        elif earlier := self._transactions.find(request, request.method):
            earlier.peer = peer
            earlier.repeat()
        else:
            self._dispatch(self._transactions.add(request, peer))

    def _dispatch(self, transaction: Transaction) -> None:
        request = transaction.request
        if request.method not in METHODS:
            transaction.respond(405, CAPABILITIES)
        elif request.method == "CANCEL":
            self._cancel(transaction)
        elif unsupported := request.options("Require") - set(EXTENSIONS):
            transaction.respond(420, {"Unsupported": ", ".join(sorted(unsupported))})
        elif request.method == "OPTIONS":
            # A sender that probes with these moves its new calls to another recorder.
            transaction.respond(503 if self._switchboard.why_unready and not request.to_tag else 200, CAPABILITIES)
        elif request.method == "INVITE" and not request.to_tag:
            self._open(transaction)
        else:
            self._forward(transaction)

    def _cancel(self, transaction: Transaction) -> None:
        if invite := self._transactions.find(transaction.request, "INVITE"):
            transaction.tag = invite.tag
            transaction.respond(200)
            invite.respond(487)
        else:
            transaction.respond(481)

    def _open(self, invite: Transaction) -> None:
        if invite.request.dialog in self._sessions:
            return invite.respond(400)
        if self._switchboard.why_unready or len(self._sessions) >= self._switchboard.settings.limits.calls:
            metrics.CALLS_REFUSED.labels("unready" if self._switchboard.why_unready else "too_many_calls").inc()
            return invite.respond(503)
        try:
            session = Session(self._switchboard, self._settings, self.door, invite)
        except InputError as error:
            report_bad_input(ROUTE, str(error))
            return invite.respond(400)
        self._sessions[invite.request.dialog] = session
        task = asyncio.create_task(self._own(session, invite.request.dialog))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return invite.respond(100)

    def _forward(self, transaction: Transaction) -> None:
        request = transaction.request
        session = self._sessions.get(request.dialog)
        if session is None or session.tag != request.to_tag:
            transaction.respond(481)
        elif request.sequence <= session.sequence or session.requests.full():
            transaction.respond(500)  # RFC 3261 12.2.2
        else:
            session.sequence = request.sequence
            session.requests.put_nowait(transaction)

    async def _own(self, session: Session, dialog: tuple[str, str | None]) -> None:
        try:
            await session.run()
        except Exception:
            log.exception("A recording session failed")
        finally:
            del self._sessions[dialog]
            while not session.requests.empty():
                session.requests.get_nowait().respond(481)

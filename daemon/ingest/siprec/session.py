"""One recording session. A single task takes its requests and its RTP in turn, so they never race.

The session outlives a call that fails or loses consent: it goes on answering and discards the audio, because some
senders drop the phone call when its recording ends.
"""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import closing, suppress

from ....config.routes import Siprec
from ....models.errors import InputError
from ....pipelines.screening.results import Reason
from ... import metrics
from ...calls.switchboard import Switchboard
from ...messages import CallRefusedError
from ..listeners import Doorkeeper
from ..signals import End, Signal
from ..tap import Tap
from .body import parse_body
from .dialog import accept
from .jitter import Restart
from .media import Line, Media
from .metadata import Metadata
from .patient import Finding, PatientFinder
from .ports import NoPortError
from .sdp import parse_offer
from .speakers import Speakers, stated_in
from .transactions import Transaction

log = logging.getLogger(__name__)

ROUTE = "siprec"
TICK_SECONDS = 0.05
STALL_SECONDS = 0.6
MOST_WAITING_REQUESTS = 16


class Session:
    def __init__(self, switchboard: Switchboard, settings: Siprec, door: Doorkeeper, invite: Transaction) -> None:
        stated = stated_in(invite.request, settings)
        self.tag, self.sequence = invite.tag, invite.request.sequence
        self.requests: asyncio.Queue[Transaction] = asyncio.Queue(MOST_WAITING_REQUESTS)
        self._settings, self._invite = settings, invite
        self._silence_seconds = switchboard.settings.limits.silence_seconds
        self._tap = Tap(switchboard, ROUTE, settings)
        self._media, self._metadata = Media(settings, door), Metadata()
        self._finder = PatientFinder(settings, stated.patient, stated.patient_label)
        self._speakers = Speakers(settings, invite.request.header("Call-ID"), stated)
        self._finding = Finding()
        self._heard_at = time.monotonic()
        self._voice_at: float | None = None

    async def run(self) -> None:
        with self._tap, closing(self._media):
            try:
                if await self._answer(self._invite):
                    await self._converse()
                    await self._tap.take(self._speakers.unheard())
            finally:
                self._invite.respond(500)  # unless it has been answered

    @property
    def _patient_line(self) -> Line | None:
        line = self._media.line_of(self._finding.label)
        return line if line and line.stream.is_sending else None

    async def _converse(self) -> None:
        while self._sender_is_there():
            transaction = None
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK_SECONDS):
                    transaction = await self.requests.get()
            await self._listen()
            if transaction and transaction.request.method == "BYE":
                transaction.respond(200)
                break
            if transaction:
                await self._answer(transaction)
        await self._finish_utterance()

    def _sender_is_there(self) -> bool:
        is_searching = self._tap.call is None and self._finding.patient is None
        is_sending = self._patient_line or (is_searching and self._media.is_sending)
        patience = self._silence_seconds if is_sending else self._settings.hold_seconds
        if self._tap.call:
            self._tap.call.packets += 1  # the session keeps its own watch, since holds and listeners are silent
        return time.monotonic() - self._heard_at < patience

    async def _listen(self) -> None:
        patient_line = self._patient_line
        for line in self._media.lines.values():
            if datagrams := line.port.take():
                self._heard_at = time.monotonic()
            if line is patient_line and datagrams:
                await self._deliver(signal for each in datagrams for signal in line.receiver.receive(each))
                self._voice_at = time.monotonic()
            elif line is not patient_line:
                line.receiver.discard(datagrams)
            elif self._voice_at and time.monotonic() - self._voice_at > STALL_SECONDS:
                await self._finish_utterance()

    async def _finish_utterance(self) -> None:
        self._voice_at = None
        if self._patient_line and self._tap.call:
            await self._deliver(self._patient_line.receiver.drain())
            self._tap.call.pause()

    async def _deliver(self, signals: Iterable[Signal | Restart]) -> None:
        if self._tap.call is None:  # it was refused after the session had been answered
            return
        try:
            for signal in signals:
                if not isinstance(signal, Restart):
                    await self._tap.take([signal])
                elif signal.is_new_source and self._tap.is_live:
                    with suppress(CallRefusedError):
                        await self._tap.take(self._speakers.on_new_source())
        except InputError as error:
            self._tap.fail(str(error))

    async def _answer(self, transaction: Transaction) -> bool:
        """Whether the request was accepted."""
        self._heard_at = time.monotonic()
        try:
            await self._apply(transaction)
        except InputError as error:
            self._tap.fail(str(error))
            transaction.respond(400)
        except CallRefusedError as refusal:
            transaction.respond(403 if refusal.reason == "duplicate" else 503)
        except NoPortError:
            log.warning("Refused a call on %s: no port in siprec.rtp_ports is free", ROUTE)
            metrics.CALLS_REFUSED.labels("no_ports").inc()
            transaction.respond(503)
        return transaction.code == 200  # noqa: PLR2004

    async def _apply(self, transaction: Transaction) -> None:
        request, is_first = transaction.request, transaction is self._invite
        if not request.is_whole:
            raise InputError("A SIP request's body is cut short, or too long.")
        stated, body = stated_in(request, self._settings), parse_body(request.header("Content-Type"), request.body)
        before = self._patient_line
        if before:
            await self._deliver(before.receiver.drain())
        if body.metadata:
            self._metadata.update(body.metadata)
        if body.sdp:
            await self._media.negotiate(parse_offer(body.sdp), plain_text=self._settings.takes_plain_text)
        if is_first and not self._media.lines:
            self._tap.fail("The offer has no PCMU, PCMA, G.722 or Opus, or lacks the SRTP that is required.")
            return transaction.respond(488)
        self._finding = self._finder.find(self._metadata, self._media.labels)
        begun = self._speakers.follow(self._finding, self._metadata.session_id, stated)
        if begun or before is not self._patient_line:
            self._resume(is_new_call=bool(begun))
        # Later refusals leave the session up. The last call has ended by then, so the audio goes nowhere.
        with suppress(*([] if is_first else [CallRefusedError])):
            await self._tap.take(begun or ([End(Reason.CONSENT_WITHDRAWN)] if stated.consent is False else []))
        needs_sdp = body.sdp or request.method == "INVITE"
        return accept(transaction, self._settings, self._media.answer(self._finding.label) if needs_sdp else None)

    def _resume(self, *, is_new_call: bool) -> None:
        if self._tap.call:
            self._tap.call.pause()
        if self._patient_line:
            self._patient_line.receiver.resume(is_new_call=is_new_call)

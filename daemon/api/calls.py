"""Announcing calls, and reading their results and events."""

import json
from typing import Literal

from aiohttp import web
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from ...pipelines.audio.decoding import Encoding
from ...pipelines.screening.results import Published, Reason
from ..events import CloudEvent
from ..messages import CallFacts, Identity, Text
from ..store import annulment, audit, ledger, outbox
from ..store.audit import Action, Subject
from ..store.records import CallRecord, CallState, find_record
from . import fhir
from .access import Role, actor_of, open_to
from .auditing import note_view
from .context import database_of, settings_of, supervisor_of
from .contract import Contract, OneCall
from .replies import no_such_call, reply

routes = web.RouteTableDef()


class Announcement(CallFacts, frozen=True):
    """The fields of a start frame. The route itself says how its audio is encoded."""

    call_id: Text
    type: Literal["start"] = "start"
    encoding: Encoding | None = None
    sample_rate: int | None = None


class Announced(Published, frozen=True):
    call_id: str


class EventQuery(BaseModel, extra="forbid"):
    after: int = Field(0, ge=0, lt=1 << 63)
    limit: int = Field(500, ge=1, le=5000)
    call_id: Text | None = None


class EventPage(Published, frozen=True):
    events: list[CloudEvent[Published]]
    cursor: int
    """Pass as `after` for what follows. It stays the same when nothing is new."""


@routes.post("/v1/calls")
@open_to(Role.INGEST, Role.CLINICIAN)
@Contract(body=Announcement, reply=Announced, statuses=(201, 200))
async def announce(request: web.Request) -> web.Response:
    """Announce a call. For one that has begun, `"consent": false` withdraws consent."""
    facts, supervisor = Announcement.model_validate_json(await request.read()), supervisor_of(request)
    identity = supervisor.pseudonyms.identity(facts)
    if has_begun := await supervisor.database.write(_withdraw_or_announce, actor_of(request), facts.call_id, identity):
        await supervisor.act_on_changes()
    return reply(Announced(call_id=facts.call_id), 200 if has_begun else 201)


def _withdraw_or_announce(connection: Connection, actor: str, call_id: str, identity: Identity) -> bool:
    """True if consent was withdrawn. It is one transaction, or a call that began in between would be screened."""
    if identity.consent is False and annulment.annul(connection, call_id, Reason.CONSENT_WITHDRAWN):
        audit.record(connection, actor, Action.WITHDREW_CONSENT, Subject(call_id))
        return True
    ledger.announce(connection, call_id, identity)
    return False


@routes.get("/v1/calls/{call_id:[^/]+}")
@open_to(Role.CLINICIAN)
@Contract(reply=CallState)
async def call_state(request: web.Request) -> web.Response:
    """A call's result, so far or as it ended."""
    return reply(CallState(**vars(await viewed_record(request, request.match_info["call_id"]))))


@routes.get("/v1/calls/{call_id:[^/]+}/observation")
@open_to(Role.CLINICIAN)
@Contract(reply_type=fhir.MEDIA_TYPE)
async def call_observation(request: web.Request) -> web.Response:
    """A call's result as a FHIR R4 Observation."""
    record = await viewed_record(request, request.match_info["call_id"])
    return web.json_response(fhir.observation(record, settings_of(request).site), content_type=fhir.MEDIA_TYPE)


async def viewed_record(request: web.Request, call_id: str) -> CallRecord:
    record = await database_of(request).read(find_record, OneCall(call_id=call_id).call_id)
    if record is None:
        raise no_such_call()
    await note_view(request, Action.VIEWED_CALL, Subject(call_id))
    return record


@routes.get("/v1/events")
@open_to(Role.CLINICIAN)
@Contract(query=EventQuery, reply=EventPage)
async def catch_up(request: web.Request) -> web.Response:
    """Stored events in order, with the cursor to ask for more after. Scores are not stored.

    A cursor that this store never gave out, as after a restore, gets 409.
    """
    query = EventQuery.model_validate(dict(request.query))
    await note_view(request, Action.READ_EVENTS)
    rows = await database_of(request).read(outbox.history, query.after, query.limit, query.call_id)
    if not rows and query.after > await database_of(request).read(outbox.last_cursor):
        raise web.HTTPConflict(
            text="That cursor is past the end of this store, which may have been restored from a backup. "
            "Start again from after=0, and drop the events whose ids you have seen."
        )
    cursor = rows[-1][0] if rows else query.after
    return web.json_response({"events": [json.loads(body) for _, body in rows], "cursor": cursor})

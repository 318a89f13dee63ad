"""Announcing calls, reading their results, and taking them back."""

import json
from typing import Literal

from aiohttp import web
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from ...pipelines.audio.decoding import Encoding
from ...pipelines.screening.results import Published, Reason, Result
from ..messages import CallFacts, Text
from ..store import annulment, ledger, outbox
from ..store.results import find_call, result_of, with_aggregate
from .access import Role, open_to
from .context import database_of, supervisor_of
from .replies import problem, reply

routes = web.RouteTableDef()


class Announcement(CallFacts, frozen=True):
    """The fields of a start frame. The route itself says how its audio is encoded."""

    call_id: Text
    type: Literal["start"] = "start"
    encoding: Encoding | None = None
    sample_rate: int | None = None


class Announced(Published, frozen=True):
    call_id: str


class CallState(Result, frozen=True):
    live: bool
    """While it is, this is the result so far."""


class Erasure(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    caller_id: Text


class Erased(Published, frozen=True):
    calls: int


class EventQuery(BaseModel, extra="forbid"):
    after: int = Field(0, ge=0, lt=1 << 63)
    limit: int = Field(500, ge=1, le=5000)
    call_id: Text | None = None


@routes.post("/v1/calls")
@open_to(Role.INGEST, Role.CLINICIAN)
async def announce(request: web.Request) -> web.Response:
    """Announce a call. For one that has begun, `"consent": false` withdraws consent."""
    facts, supervisor = Announcement.model_validate_json(await request.read()), supervisor_of(request)
    if facts.consent is False and await supervisor.annul(facts.call_id, Reason.CONSENT_WITHDRAWN):
        return reply(Announced(call_id=facts.call_id))
    await supervisor.database.write(ledger.announce, facts.call_id, supervisor.pseudonyms.identity(facts))
    return reply(Announced(call_id=facts.call_id), 201)


@routes.get("/v1/calls/{call_id:[^/]+}")
@open_to(Role.CLINICIAN)
async def call_state(request: web.Request) -> web.Response:
    state = await database_of(request).read(_state, request.match_info["call_id"])
    return reply(state) if state else problem(404, "No call has that id.")


def _state(connection: Connection, call_id: str) -> CallState | None:
    row = find_call(connection, call_id)
    return CallState(live=row.ended_at is None, **vars(with_aggregate(connection, result_of(row)))) if row else None


@routes.get("/v1/events")
@open_to(Role.CLINICIAN)
async def catch_up(request: web.Request) -> web.Response:
    """Stored events in order, with the cursor to ask for more after. Scores are not stored."""
    query = EventQuery.model_validate(dict(request.query))
    rows = await database_of(request).read(outbox.history, query.after, query.limit, query.call_id)
    cursor = rows[-1][0] if rows else query.after
    return web.json_response({"events": [json.loads(body) for _, body in rows], "cursor": cursor})


@routes.post("/v1/callers/erase")
async def erase(request: web.Request) -> web.Response:
    erasure, supervisor = Erasure.model_validate_json(await request.read()), supervisor_of(request)
    count = await supervisor.database.write(annulment.erase_caller, supervisor.pseudonyms.of(erasure.caller_id))
    await supervisor.act_on_changes()
    await supervisor.database.scrub()
    return reply(Erased(calls=count))

"""Live calls, past calls, callers and search."""

from aiohttp import web
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from ...pipelines.screening.results import Published
from ..messages import Text
from ..store import invitations, records, reviews
from ..store.audit import Action, Subject
from ..store.invitations import Capture
from ..store.records import CallerHistory, CallFilter, CallPage, CallRecord, Cursor, Found, LiveCalls
from ..store.results import stream_scores
from ..store.reviews import Review, Voiding
from .access import Role, open_to
from .auditing import note_view
from .calls import viewed_record
from .context import database_of, supervisor_of
from .contract import Contract, OneCall
from .replies import problem, reply

routes = web.RouteTableDef()


class CallQuery(CallFilter):
    before: Cursor | None = None
    limit: int = Field(50, ge=1, le=500)


class Search(BaseModel, extra="forbid", str_strip_whitespace=True, use_attribute_docstrings=True):
    text: Text
    """A patient's id, a call id, or part of a reference."""


class CallDetails(Published, frozen=True):
    call: CallRecord
    stream_scores: dict[str, float]
    """What each stream of evidence counted for at the call's last window: its own score, up to its ceiling."""
    review: Review | None
    voiding: Voiding | None
    capture: Capture | None
    """For a guided test."""


@routes.get("/v1/live")
@open_to(Role.CLINICIAN)
@Contract(reply=LiveCalls)
async def live_calls(request: web.Request) -> web.Response:
    """The calls going on now, on every node, with results that are refreshed twice a second."""
    await note_view(request, Action.VIEWED_LIVE)
    return reply(await database_of(request).read(records.live))


@routes.get("/v1/calls")
@open_to(Role.CLINICIAN)
@Contract(query=CallQuery, reply=CallPage)
async def list_calls(request: web.Request) -> web.Response:
    """Calls that have ended."""
    query = CallQuery.model_validate(dict(request.query))
    await note_view(request, Action.VIEWED_LIST)
    return reply(await database_of(request).read(records.page, query, query.before, query.limit))


@routes.post("/v1/search")
@open_to(Role.CLINICIAN)
@Contract(body=Search, reply=Found)
async def search(request: web.Request) -> web.Response:
    """Find calls. It is a POST so that a patient's id stays out of URLs, and so out of histories and proxies' logs."""
    text = Search.model_validate_json(await request.read()).text
    caller = supervisor_of(request).pseudonyms.of(text)
    await note_view(request, Action.SEARCHED, Subject(caller=caller))
    return reply(await database_of(request).read(records.search, text, caller))


@routes.get("/v1/callers/{caller:[0-9a-f]+}")
@open_to(Role.CLINICIAN)
@Contract(reply=CallerHistory)
async def caller_history(request: web.Request) -> web.Response:
    """A caller's calls, by their pseudonym."""
    history = await database_of(request).read(records.history, request.match_info["caller"])
    if history is None:
        return problem(404, "No calls are kept for that caller.")
    await note_view(request, Action.VIEWED_CALLER, Subject(caller=history.caller))
    return reply(history)


@routes.get("/v1/details")
@open_to(Role.CLINICIAN)
@Contract(query=OneCall, reply=CallDetails)
async def call_details(request: web.Request) -> web.Response:
    """A call, with what staff have decided about it."""
    record = await viewed_record(request, OneCall.model_validate(dict(request.query)).call_id)
    return reply(await database_of(request).read(_details, record))


def _details(connection: Connection, call: CallRecord) -> CallDetails:
    return CallDetails(
        call=call,
        stream_scores=stream_scores(connection, call),
        review=reviews.review_of(connection, call.call_id),
        voiding=reviews.voiding_of(connection, call.call_id),
        capture=invitations.capture_of(connection, call.call_id),
    )

"""The review list, and what staff decide."""

from typing import Literal

from aiohttp import web
from pydantic import BaseModel, Field

from ...pipelines.screening.results import Published
from ..store import reviews
from ..store.audit import Action
from ..store.records import Status
from ..store.reviews import Review, ReviewPage, VoidCause
from .access import Role, actor_of, open_to
from .auditing import note_view
from .context import database_of, supervisor_of
from .contract import Contract, OneCall
from .replies import no_such_call, problem, reply

routes = web.RouteTableDef()


class ReviewQuery(BaseModel, extra="forbid", use_attribute_docstrings=True):
    open: bool | None = None
    """Only open reviews, or only closed ones."""
    offset: int = Field(0, ge=0, lt=1 << 31)
    limit: int = Field(50, ge=1, le=500)


class Decision(OneCall):
    status: Literal[Status.ACKNOWLEDGED, Status.DISMISSED, Status.CONFIRMED, Status.RULED_OUT]
    """All but `acknowledged` close the review. That one keeps it open, or reopens it."""


class Void(OneCall):
    cause: VoidCause


class NewReviews(Published, frozen=True):
    count: int


@routes.get("/v1/reviews/new")
@open_to(Role.CLINICIAN)
@Contract(reply=NewReviews)
async def count_new_reviews(request: web.Request) -> web.Response:
    """How many reviews hold an alert that nobody has acknowledged."""
    return reply(NewReviews(count=await database_of(request).read(reviews.count_new)))


@routes.get("/v1/reviews")
@open_to(Role.CLINICIAN)
@Contract(query=ReviewQuery, reply=ReviewPage)
async def list_reviews(request: web.Request) -> web.Response:
    """Alerts gathered by caller, open ones first."""
    query = ReviewQuery.model_validate(dict(request.query))
    await note_view(request, Action.VIEWED_REVIEWS)
    page = await database_of(request).read(reviews.page, is_open=query.open, offset=query.offset, limit=query.limit)
    return reply(page)


@routes.post("/v1/reviews/decide")
@open_to(Role.CLINICIAN)
@Contract(body=Decision, reply=Review)
async def decide(request: web.Request) -> web.Response:
    """Decide a review, named by the latest of its calls that you have seen. A later alert stays new."""
    decision = Decision.model_validate_json(await request.read())
    review = await database_of(request).write(reviews.decide, actor_of(request), decision.call_id, decision.status)
    return (
        reply(review) if review else problem(409, "No alert stands for that call. It may have been voided or erased.")
    )


@routes.post("/v1/calls/void")
@open_to(Role.CLINICIAN)
@Contract(body=Void, statuses=(204,))
async def void(request: web.Request) -> web.Response:
    """Retract a call's alert and drop its measurements, for good. A live call is no longer listened to."""
    wanted = Void.model_validate_json(await request.read())
    if not await database_of(request).write(reviews.void, actor_of(request), wanted.call_id, wanted.cause):
        raise no_such_call()
    await supervisor_of(request).act_on_changes()
    return web.Response(status=204)

"""Tokens and the audit log."""

from aiohttp import web
from pydantic import BaseModel, Field

from ..store import audit, tokens
from ..store.audit import Action, AuditPage
from ..store.tokens import Holder, IssuedToken, Tokens
from .access import HOLDER, Role, actor_of, open_to
from .auditing import note_view
from .context import database_of
from .contract import Contract
from .replies import problem, reply

routes = web.RouteTableDef()


class AuditQuery(BaseModel, extra="forbid"):
    before: int | None = Field(None, ge=0, lt=1 << 63)
    limit: int = Field(100, ge=1, le=1000)


@routes.get("/v1/me")
@open_to(Role.INGEST, Role.CLINICIAN)
@Contract(reply=Holder)
async def who_am_i(request: web.Request) -> web.Response:
    """The name and role of the token that was sent."""
    return reply(request[HOLDER])


@routes.get("/v1/tokens")
@Contract(reply=Tokens)
async def list_tokens(request: web.Request) -> web.Response:
    """The named tokens, without their secrets."""
    return reply(await database_of(request).read(tokens.listed))


@routes.post("/v1/tokens")
@Contract(body=Holder, reply=IssuedToken, statuses=(201,))
async def make_token(request: web.Request) -> web.Response:
    """Make a named token."""
    holder = Holder.model_validate_json(await request.read())
    return reply(await database_of(request).write(tokens.issue, actor_of(request), holder), 201)


@routes.delete("/v1/tokens/{name}")
@Contract(statuses=(204,))
async def revoke_token(request: web.Request) -> web.Response:
    """Revoke a token, on every node at once. Calls that it has opened go on."""
    if await database_of(request).write(tokens.revoke, actor_of(request), request.match_info["name"]):
        return web.Response(status=204)
    return problem(404, "No token has that name.")


@routes.get("/v1/audit")
@Contract(query=AuditQuery, reply=AuditPage)
async def read_audit_log(request: web.Request) -> web.Response:
    """Who viewed, changed or erased what."""
    query = AuditQuery.model_validate(dict(request.query))
    await note_view(request, Action.VIEWED_AUDIT)
    return reply(await database_of(request).read(audit.page, query.before, query.limit))

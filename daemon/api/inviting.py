"""Staff's side of the guided test: making links, and cancelling them."""

from aiohttp import web
from pydantic import BaseModel, StrictBool

from ..messages import CallFacts, Text
from ..store import invitations
from ..store.audit import Action
from ..store.invitations import Invitations, IssuedInvitation
from .access import Role, actor_of, open_to
from .auditing import note_view
from .context import database_of, settings_of, supervisor_of
from .contract import Contract
from .replies import problem, reply

routes = web.RouteTableDef()


class Invitee(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """As for any call. Consent is not among the fields: the patient gives it on the page."""

    caller_id: Text | None = None
    reference: Text | None = None
    synthetic: StrictBool = False


@routes.post("/v1/invitations")
@open_to(Role.CLINICIAN)
@Contract(body=Invitee, reply=IssuedInvitation, statuses=(201,))
async def invite(request: web.Request) -> web.Response:
    """Make a single-use, expiring link to the guided test."""
    facts = CallFacts(**vars(Invitee.model_validate_json(await request.read())))
    identity = supervisor_of(request).pseudonyms.identity(facts)
    seconds = 3600 * settings_of(request).console.link_hours
    return reply(await database_of(request).write(invitations.issue, actor_of(request), identity, seconds), 201)


@routes.get("/v1/invitations")
@open_to(Role.CLINICIAN)
@Contract(reply=Invitations)
async def list_invitations(request: web.Request) -> web.Response:
    """The links that have not been used yet, without their secrets."""
    await note_view(request, Action.VIEWED_LINKS)
    return reply(await database_of(request).read(invitations.waiting))


@routes.delete("/v1/invitations/{id:[0-9a-f]+}")
@open_to(Role.CLINICIAN)
@Contract(statuses=(204,))
async def cancel_invitation(request: web.Request) -> web.Response:
    """Cancel a link that has not been used yet."""
    if await database_of(request).write(invitations.cancel, actor_of(request), request.match_info["id"]):
        return web.Response(status=204)
    return problem(404, "That link has been used, has expired or was cancelled.")

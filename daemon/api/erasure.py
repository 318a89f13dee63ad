"""Erasing a caller, or one call."""

from collections.abc import Callable
from typing import Self

from aiohttp import web
from pydantic import BaseModel, model_validator
from sqlalchemy import Connection

from ...pipelines.screening.results import Published
from ..messages import Text
from ..store import annulment, audit
from .access import actor_of
from .context import supervisor_of
from .contract import Contract, OneCall
from .replies import reply

routes = web.RouteTableDef()


class Erasure(BaseModel, extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True):
    caller_id: Text | None = None
    """The site's id for the patient."""
    caller: Text | None = None
    """Or their pseudonym."""

    @model_validator(mode="after")
    def _names_one_caller(self) -> Self:
        if (self.caller_id is None) == (self.caller is None):
            raise ValueError("give either caller_id or caller")
        return self


class Erased(Published, frozen=True):
    calls: int


@routes.post("/v1/callers/erase")
@Contract(body=Erasure, reply=Erased)
async def erase_caller(request: web.Request) -> web.Response:
    """Remove everything about a caller. Events that the broker already has cannot be recalled."""
    erasure = Erasure.model_validate_json(await request.read())
    caller = erasure.caller or supervisor_of(request).pseudonyms.of(str(erasure.caller_id))
    return await _erase(request, lambda connection: annulment.erase_caller(connection, caller))


@routes.post("/v1/calls/erase")
@Contract(body=OneCall, reply=Erased)
async def erase_call(request: web.Request) -> web.Response:
    """Remove everything about one call."""
    call_id = OneCall.model_validate_json(await request.read()).call_id
    return await _erase(request, lambda connection: annulment.erase_call(connection, call_id))


async def _erase(request: web.Request, remove: Callable[[Connection], int]) -> web.Response:
    supervisor, actor = supervisor_of(request), actor_of(request)

    def remove_and_record(connection: Connection) -> int:
        count = remove(connection)
        audit.record(connection, actor, audit.Action.ERASED, detail=audit.counted(count))
        return count

    count = await supervisor.database.write(remove_and_record)
    await supervisor.act_on_changes()
    await supervisor.database.scrub()
    return reply(Erased(calls=count))

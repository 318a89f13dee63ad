"""What a request handler can reach."""

from aiohttp import web

from ..calls.switchboard import Switchboard
from ..store.database import Database
from ..supervisor import Supervisor

SWITCHBOARD = web.AppKey("switchboard", Switchboard)


def supervisor_of(request: web.Request) -> Supervisor:
    return request.app[SWITCHBOARD].supervisor


def database_of(request: web.Request) -> Database:
    return supervisor_of(request).database

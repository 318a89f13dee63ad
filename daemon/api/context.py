"""What a request handler can reach."""

from aiohttp import web

from ...config.settings import Settings
from ..calls.switchboard import Switchboard
from ..store.database import Database
from ..supervisor import Supervisor

SWITCHBOARD = web.AppKey("switchboard", Switchboard)


def settings_of(request: web.Request) -> Settings:
    return request.app[SWITCHBOARD].settings


def supervisor_of(request: web.Request) -> Supervisor:
    return request.app[SWITCHBOARD].supervisor


def database_of(request: web.Request) -> Database:
    return supervisor_of(request).database

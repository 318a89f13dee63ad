from aiohttp import web

from ..calls.switchboard import Switchboard
from ..ingest import install_routes
from . import admin, calls, health
from .access import token_check
from .context import SWITCHBOARD
from .replies import errors_as_json


def build_app(switchboard: Switchboard, admin_token: str) -> web.Application:
    app = web.Application(middlewares=[errors_as_json, token_check(admin_token)])
    app[SWITCHBOARD] = switchboard
    app.add_routes([*health.routes, *calls.routes, *admin.routes])
    install_routes(app)
    return app

from aiohttp import web

from ..calls.switchboard import Switchboard
from ..console import guided, pages
from ..ingest import install_routes
from . import admin, browsing, calls, documents, erasure, export, health, inviting, reviewing, site, uploads
from .access import token_check
from .context import SWITCHBOARD
from .headers import protect
from .replies import errors_as_json


def build_app(switchboard: Switchboard, admin_token: str) -> web.Application:
    app = web.Application(middlewares=[errors_as_json, token_check(admin_token)])
    app[SWITCHBOARD] = switchboard
    app.on_response_prepare.append(protect)
    for module in (health, calls, browsing, reviewing, site, export, inviting, guided, erasure, admin, documents):
        app.add_routes(module.routes)
    uploads.install(app)
    pages.install(app)
    install_routes(app)
    return app

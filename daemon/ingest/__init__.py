"""The routes that calls arrive by. To add one, write its file and add it to `ROUTES`.

A route's `install` adds its handlers to the app, or a cleanup context that runs a listener of its own.
"""

from aiohttp import web

from . import asterisk, audiosocket, freeswitch, jambonz, siprec, twilio, websocket, whip

ROUTES = (websocket, whip, audiosocket, asterisk, freeswitch, jambonz, twilio, siprec)


def install_routes(app: web.Application) -> None:
    for route in ROUTES:
        route.install(app)

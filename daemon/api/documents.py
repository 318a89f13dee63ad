import asyncio

from aiohttp import web

from .access import Role, open_to
from .asyncapi import asyncapi
from .context import settings_of
from .contract import Contract
from .openapi import openapi

routes = web.RouteTableDef()


@routes.get("/v1/openapi.json")
@open_to(Role.INGEST, Role.CLINICIAN)
@Contract()
async def openapi_document(request: web.Request) -> web.Response:
    """The OpenAPI document of the HTTP API."""
    return web.json_response(await asyncio.to_thread(openapi, request.app))


@routes.get("/v1/asyncapi.json")
@open_to(Role.INGEST, Role.CLINICIAN)
@Contract()
async def asyncapi_document(request: web.Request) -> web.Response:
    """The AsyncAPI document of this site's MQTT topics."""
    return web.json_response(await asyncio.to_thread(asyncapi, settings_of(request).site))

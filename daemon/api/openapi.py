"""The OpenAPI document, made from the routes, their roles and their types."""

import inspect
import re
from collections import defaultdict
from http import HTTPStatus
from importlib.metadata import version

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel

from ..events import EventType
from .access import Role, roles_of
from .calls import EventPage
from .contract import JSON, Contract, contract_of
from .replies import Problem
from .schemas import Json, Schemas

ABOUT = (
    "Screens consultations for voice signs of Parkinson's disease. A research aid: not a diagnosis, and not a "
    "medical device. `no_flag` does not mean healthy."
)
SECURITY = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "basic": {"type": "http", "scheme": "basic", "description": "The token as the password, with any user name."},
}


def info() -> Json:
    return {"title": "voxscreen", "version": version("voxscreen"), "description": ABOUT}


def openapi(app: web.Application) -> Json:
    schemas = Schemas()
    paths: dict[str, Json] = defaultdict(dict)
    for route in app.router.routes():
        if route.resource and route.method != "HEAD" and (contract := contract_of(route.handler)):
            path = route.resource.canonical
            paths[path][route.method.lower()] = _operation(path, route.handler, contract, schemas)
    stored = [schemas.event(kind) for kind in EventType if kind is not EventType.SCORED]
    schemas.definitions[EventPage.__name__]["properties"]["events"]["items"] = {"oneOf": stored}
    components = {"schemas": dict(sorted(schemas.definitions.items())), "securitySchemes": SECURITY}
    return {"openapi": "3.1.0", "info": info(), "paths": dict(sorted(paths.items())), "components": components}


def _operation(path: str, handler: Handler, contract: Contract, schemas: Schemas) -> Json:
    roles = roles_of(handler)
    schemes = [] if Role.ANYONE in roles else [*SECURITY] if Role.INGEST in roles else ["bearer"]
    operation = {
        "operationId": handler.__name__,
        "description": inspect.getdoc(handler),
        "security": [{scheme: [*roles]} for scheme in schemes],
        "parameters": _parameters(path, contract, schemas),
        "responses": _responses(contract, schemas),
    }
    if body := _content(contract.body, contract.body_type, schemas):
        operation["requestBody"] = {"required": True, **body}
    return operation


def _parameters(path: str, contract: Contract, schemas: Schemas) -> list[Json]:
    query = schemas.inline(contract.query) if contract.query else {"properties": {}}
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"\{(\w+)\}", path)
    ]
    return in_path + [
        {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
        for name, schema in query["properties"].items()
    ]


def _responses(contract: Contract, schemas: Schemas) -> Json:
    content = _content(contract.reply, contract.reply_type, schemas)
    successes = {str(status): {"description": HTTPStatus(status).phrase, **content} for status in contract.statuses}
    return successes | {"default": {"description": "An error.", **_content(Problem, JSON, schemas)}}


def _content(model: type[BaseModel] | None, media_type: str, schemas: Schemas) -> Json:
    if model is None and media_type == JSON:
        return {}
    schema = schemas.of(model) if model else {"type": "object" if media_type.endswith("json") else "string"}
    return {"content": {media_type: {"schema": schema}}}

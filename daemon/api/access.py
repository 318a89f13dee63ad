"""Who may use which route. A handler that says nothing is for admins only.

There are no cookies and no Basic challenge, so a browser never adds a credential to another site's request.
"""

import hmac
from base64 import b64decode
from collections.abc import Callable
from enum import StrEnum
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from ..store import tokens
from ..store.tokens import Holder
from .context import database_of
from .replies import problem

Marked = TypeVar("Marked", bound=Handler)

HOLDER = web.RequestKey("holder", Holder)


class Role(StrEnum):
    ANYONE = "anyone"
    """No token: the handler is harmless, or checks its own credentials."""
    INGEST = "ingest"
    CLINICIAN = "clinician"
    ADMIN = "admin"


_ROLES: dict[Handler, tuple[Role, ...]] = {}


def open_to(*roles: Role) -> Callable[[Marked], Marked]:
    """Let these roles use a handler, as well as admins."""

    def mark(handler: Marked) -> Marked:
        _ROLES[handler] = roles
        return handler

    return mark


def roles_of(handler: Handler) -> tuple[Role, ...]:
    return (*_ROLES.get(handler, ()), Role.ADMIN)


def actor_of(request: web.Request) -> str:
    return request[HOLDER].name


def may_read_results(request: web.Request) -> bool:
    return Role(request[HOLDER].role) is not Role.INGEST


def token_check(admin_token: str) -> Middleware:
    admin = Holder(name=tokens.BUILT_IN_ADMIN, role="admin")

    async def identify(request: web.Request, token: str) -> Holder | None:
        if hmac.compare_digest(token.encode(errors="replace"), admin_token.encode()):
            return admin
        return await database_of(request).read(tokens.holder_of, token) if token else None

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        roles = roles_of(request.match_info.handler)
        if Role.ANYONE in roles:
            return await handler(request)
        holder = await identify(request, _presented_token(request, basic_allowed=Role.INGEST in roles))
        if holder is None:
            return problem(401, "This needs a valid bearer token.", {"WWW-Authenticate": "Bearer"})
        # A path that matches no route is a 404 or 405 for every role.
        if holder.role not in roles and request.match_info.http_exception is None:
            return problem(403, f"A token with the {holder.role} role may not do this.")
        request[HOLDER] = holder
        return await handler(request)

    return check


def _presented_token(request: web.Request, *, basic_allowed: bool) -> str:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    # Only browsers send Sec-Fetch-Site, and one may have been taught a Basic login by a proxy.
    if scheme.lower() == "basic" and basic_allowed and "Sec-Fetch-Site" not in request.headers:
        return _basic_password(credentials)
    return credentials.strip() if scheme.lower() == "bearer" else ""


def _basic_password(credentials: str) -> str:
    """Some PBXs can send nothing else. The user name is ignored."""
    try:
        return b64decode(credentials).decode().partition(":")[2]
    except ValueError:
        return ""

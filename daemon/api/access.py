"""Who may use which route. A handler that says nothing is for admins only."""

import hmac
from collections.abc import Callable
from enum import StrEnum
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from .replies import problem

Marked = TypeVar("Marked", bound=Handler)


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


def token_check(admin_token: str) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        is_admin = hmac.compare_digest(_presented_token(request).encode(errors="replace"), admin_token.encode())
        if not is_admin and Role.ANYONE not in _ROLES.get(request.match_info.handler, ()):
            return problem(401, "This needs a valid bearer token.", {"WWW-Authenticate": "Bearer"})
        return await handler(request)

    return check


def _presented_token(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""

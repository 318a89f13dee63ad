"""SIPREC (RFC 7866): a recorder that answers a session border controller, and never sends a request or any media."""

from collections.abc import AsyncIterator

from aiohttp import web

from ...api.context import SWITCHBOARD
from .transports import listening


def install(app: web.Application) -> None:
    if not (settings := app[SWITCHBOARD].settings.siprec):
        return

    async def run(_: web.Application) -> AsyncIterator[None]:
        async with listening(app[SWITCHBOARD], settings):
            yield

    app.cleanup_ctx.append(run)

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from .access import Role, open_to
from .context import SWITCHBOARD
from .replies import problem

routes = web.RouteTableDef()


@routes.get("/healthz")
@open_to(Role.ANYONE)
async def alive(_: web.Request) -> web.Response:
    return web.json_response({"status": "alive"})


@routes.get("/readyz")
@open_to(Role.ANYONE)
async def ready(request: web.Request) -> web.Response:
    """A broker outage does not make the daemon unready: events wait in the outbox."""
    why = request.app[SWITCHBOARD].why_unready
    return problem(503, why) if why else web.json_response({"status": "ready"})


@routes.get("/metrics")
@open_to(Role.ANYONE)
async def scrape(request: web.Request) -> web.Response:
    """With several workers, any one answers for all."""
    registry = REGISTRY
    if request.app[SWITCHBOARD].settings.workers > 1:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

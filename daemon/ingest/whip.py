"""WebRTC calls by WHIP (RFC 9725), for calls that were announced."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import web
from aiortc import RTCPeerConnection

from ...config.addresses import is_loopback
from ...models.errors import InputError
from ...pipelines.audio.decoding import AudioFormat
from ..api.access import Role, open_to
from ..api.context import SWITCHBOARD, supervisor_of
from ..api.contract import Contract, OneCall
from ..api.replies import problem
from ..calls.call import Call, report_bad_input
from ..messages import CallFacts
from ..store import annulment
from .listeners import cancel_all
from .webrtc import answer_offer, gather_only_on, new_peer, pause_when_stalled, receive_track

ROUTE = "whip"
SDP = "application/sdp"
SESSIONS = web.AppKey("whip_sessions", set[asyncio.Task[None]])
# Safe with any origin: these requests carry a bearer token, which a browser never adds by itself.
CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "POST, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Expose-Headers": "Location",
}


def install(app: web.Application) -> None:
    gather_only_on(app[SWITCHBOARD].settings.host)
    app.router.add_post("/v1/whip", publish)
    app.router.add_delete("/v1/whip/{key}", hang_up)
    for path in ("/v1/whip", "/v1/whip/{key}"):
        app.router.add_get(path, describe)
        app.router.add_options(path, describe)
    app.on_response_prepare.append(_allow_any_origin)
    app.cleanup_ctx.append(_own_sessions)


async def _allow_any_origin(request: web.Request, response: web.StreamResponse) -> None:
    """Refusals too, or a page could not read why it was refused."""
    if request.path.startswith("/v1/whip"):
        response.headers.update(CORS)


async def _own_sessions(app: web.Application) -> AsyncIterator[None]:
    app[SESSIONS] = set()
    yield
    await cancel_all(app[SESSIONS])


@open_to(Role.ANYONE)
async def describe(_: web.Request) -> web.Response:
    return web.Response(status=204, headers={"Accept-Post": SDP})


@open_to(Role.INGEST)
@Contract(query=OneCall, body_type=SDP, reply_type=SDP, statuses=(201,))
async def publish(request: web.Request) -> web.Response:
    """Send an announced call's audio by WebRTC. A DELETE of the reply's Location ends the call."""
    if request.content_type != SDP:
        return problem(415, f"The offer must be sent as {SDP}.")
    if "call_id" not in request.query:
        raise InputError("Name the announced call with ?call_id=.")
    facts, offer = CallFacts(call_id=request.query["call_id"]), (await request.read()).decode(errors="replace")
    call, answer = await accept_offer(request, offer, facts, needs_announcement=True)
    return web.Response(status=201, text=answer, content_type=SDP, headers={"Location": f"/v1/whip/{call.key}"})


@open_to(Role.INGEST)
async def hang_up(request: web.Request) -> web.Response:
    """Through the store, since the call may belong to another worker or node."""
    supervisor = supervisor_of(request)
    if not await supervisor.database.write(annulment.hang_up, request.match_info["key"]):
        return problem(404, "There is no such session.")
    await supervisor.act_on_changes()
    return web.Response()


async def accept_offer(
    request: web.Request, offer: str, facts: CallFacts, *, route: str = ROUTE, needs_announcement: bool = False
) -> tuple[Call, str]:
    """Open a call for an SDP offer, and give the answer to send back."""
    switchboard, peer = request.app[SWITCHBOARD], new_peer()
    try:
        answer = await answer_offer(peer, offer, loopback_only=is_loopback(switchboard.settings.host))
        call = await switchboard.open(route, facts, AudioFormat(), needs_announcement=needs_announcement)
    except BaseException as error:
        if isinstance(error, InputError):
            report_bad_input(route, str(error))
        await peer.close()
        raise
    session = asyncio.create_task(_carry(peer, call))
    request.app[SESSIONS].add(session)
    session.add_done_callback(request.app[SESSIONS].discard)
    return call, answer


async def _carry(peer: RTCPeerConnection, call: Call) -> None:
    @peer.on("connectionstatechange")
    def end_if_failed() -> None:
        if peer.connectionState == "failed":
            call.end()

    try:
        async with asyncio.TaskGroup() as tasks:
            receiving = tasks.create_task(receive_track(peer.getReceivers()[0].track, call))
            receiving.add_done_callback(lambda _: call.end())
            watching = tasks.create_task(pause_when_stalled(call))
            await call.finished.wait()
            receiving.cancel()
            watching.cancel()
    finally:
        await peer.close()

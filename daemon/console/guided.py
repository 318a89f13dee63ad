"""The patient's side of the guided test.

One WebSocket carries the WebRTC offer and then the steps, so all of it reaches the process that owns the call.
The link is its only credential, and nothing sent back says anything of the score.
"""

import asyncio
import re
from contextlib import suppress
from typing import Annotated, Literal

from aiohttp import WSMsgType, web
from pydantic import BaseModel, Field, ValidationError

from ...models.errors import InputError
from ...pipelines.audio.settings import Kind
from ...pipelines.screening.results import Published, Reason
from ..api.access import Role, open_to
from ..api.context import SWITCHBOARD, database_of
from ..api.contract import Contract
from ..api.replies import reply
from ..calls.call import Call
from ..ingest.whip import accept_offer
from ..messages import CallFacts, CallRefusedError
from ..store import invitations
from ..store.database import StoreUnavailableError
from ..store.invitations import Capture
from .steps import judge_step

routes = web.RouteTableDef()

ROUTE = "guided"
START_SECONDS = 10
HEARTBEAT_SECONDS = 20
# The link's holder is a member of the public, and the test takes two minutes.
LONGEST_SECONDS = 30 * 60
FRAME_BYTES = 1 << 16
# The daemon sends nothing to addresses that such a holder names. The browser's own checks reveal where it is.
CANDIDATES = re.compile(r"a=candidate:.*\n?")


class Link(BaseModel, extra="forbid"):
    link: Annotated[str, Field(max_length=256)]


class LinkState(Published, frozen=True):
    usable: bool


class Start(Link):
    type: Literal["start"]
    consent: Literal[True]
    offer: str
    capture: Capture


class Prompt(BaseModel, extra="forbid"):
    type: Literal["vowel", "speech", "check", "finish", "withdraw"]


@routes.post("/v1/guided/check")
@open_to(Role.ANYONE)
@Contract(body=Link, reply=LinkState)
async def check_link(request: web.Request) -> web.Response:
    """For the patient's page: whether a link can be used. Asking does not use it up."""
    link = Link.model_validate_json(await request.read()).link
    return reply(LinkState(usable=await database_of(request).read(invitations.is_usable, link)))


@routes.get("/v1/guided", allow_head=False)
@open_to(Role.ANYONE)
async def take_test(request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(max_msg_size=FRAME_BYTES, compress=False, heartbeat=HEARTBEAT_SECONDS)
    await socket.prepare(request)
    with suppress(ConnectionError):
        try:
            last_word = await _conduct(request, socket)
        except (ValidationError, InputError, TimeoutError, CallRefusedError, StoreUnavailableError):
            last_word = "unavailable"
        await socket.send_json({"type": last_word})
    await socket.close()
    return socket


async def _conduct(request: web.Request, socket: web.WebSocketResponse) -> str:
    database, first = database_of(request), await socket.receive(START_SECONDS)
    start = Start.model_validate_json(first.data if first.type is WSMsgType.TEXT else "")
    # Read first, so that a wrong link never takes the writers' turn.
    is_usable = await database.read(invitations.is_usable, start.link)
    if not is_usable or (call_id := await database.write(invitations.use, start.link, start.capture)) is None:
        return "bad_link"
    call = None
    try:
        facts = CallFacts(call_id=call_id, consent=True)
        call, answer = await accept_offer(
            request, CANDIDATES.sub("", start.offer), facts, route=ROUTE, needs_announcement=True
        )
        await _attend(socket, call, answer, request.app[SWITCHBOARD].model.manifest.enough_voice)
    finally:
        if call is None or not call.packets:
            await database.write(invitations.give_back, call_id)
    return "ended"


async def _attend(socket: web.WebSocketResponse, call: Call, answer: str, enough: dict[Kind, float]) -> None:
    async def follow() -> None:
        try:
            with suppress(ValidationError, ConnectionError, TimeoutError):
                async with asyncio.timeout(LONGEST_SECONDS):
                    await _follow_steps(socket, call, answer, enough)
        finally:
            call.end(Reason.INTERRUPTED)

    async with asyncio.TaskGroup() as tasks:
        following = tasks.create_task(follow())
        await call.finished.wait()
        following.cancel()


async def _follow_steps(socket: web.WebSocketResponse, call: Call, answer: str, enough: dict[Kind, float]) -> None:
    kind, before = Kind.SPEECH, await call.settled()
    await socket.send_json({"type": "answer", "sdp": answer})
    while call.is_open and (message := await socket.receive()).type is WSMsgType.TEXT:
        match prompt := Prompt.model_validate_json(message.data).type:
            case "vowel" | "speech":
                kind, before = Kind(prompt), await call.settled()
                call.prompt_vowel(prompted=kind is Kind.VOWEL)
            case "check":
                verdict = judge_step(kind, enough[kind], before, await call.settled())
                call.prompt_vowel(prompted=False)
                await socket.send_json({"type": "verdict", "verdict": verdict})
            case "finish":
                call.end()
            case "withdraw":
                call.end(Reason.CONSENT_WITHDRAWN)

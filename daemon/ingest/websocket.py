"""voxscreen's own route: a start frame, binary audio, and the call's events sent back."""

import asyncio
import json
from contextlib import suppress
from typing import Literal

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import BaseModel, Field, ValidationError

from ...config.problems import explain
from ...models.errors import InputError
from ...pipelines.audio.decoding import AudioFormat, Encoding
from ...pipelines.screening.results import Reason
from ..api.access import Role, may_read_results, open_to
from ..api.context import SWITCHBOARD
from ..api.withholding import without_results
from ..calls.call import Call, report_bad_input
from ..calls.switchboard import Switchboard
from ..messages import CallFacts, CallRefusedError
from .connections import START_SECONDS

ROUTE = "websocket"
# Events wait here for a client that is not reading. It is more than the longest call makes.
MOST_UNREAD_EVENTS = 20_000
FAREWELL_SECONDS = 5


class Start(CallFacts, frozen=True):
    type: Literal["start"]
    encoding: Encoding
    sample_rate: int = Field(ge=8000, le=192000)


class Control(BaseModel, extra="forbid"):
    type: Literal["stop", "withdraw_consent", "prompt_vowel", "end_prompt"]


def install(app: web.Application) -> None:
    app.router.add_get("/v1/stream", stream, allow_head=False)


@open_to(Role.INGEST)
async def stream(request: web.Request) -> web.WebSocketResponse:
    switchboard = request.app[SWITCHBOARD]
    socket = web.WebSocketResponse(max_msg_size=switchboard.settings.limits.frame_bytes, compress=False)
    await socket.prepare(request)
    try:
        call = await _open_call(socket, switchboard)
    except InputError as error:
        report_bad_input(ROUTE, str(error))
        await _turn_away(socket, str(error), WSCloseCode.POLICY_VIOLATION)
    except CallRefusedError as refusal:
        code = WSCloseCode.POLICY_VIOLATION if refusal.reason == "duplicate" else WSCloseCode.TRY_AGAIN_LATER
        await _turn_away(socket, str(refusal), code)
    else:
        await _carry(socket, call, with_results=may_read_results(request))
    return socket


async def _open_call(socket: web.WebSocketResponse, switchboard: Switchboard) -> Call:
    try:
        message = await socket.receive(START_SECONDS)
    except TimeoutError:
        raise InputError(f"No start frame came within {START_SECONDS} s.") from None
    if message.type is not WSMsgType.TEXT:
        raise InputError('The first frame must be text: {"type": "start", ...}.')
    try:
        start = Start.model_validate_json(message.data)
    except ValidationError as error:
        raise InputError(f"Wrong start frame: {explain(error)}") from None
    return await switchboard.open(ROUTE, start, AudioFormat(start.encoding, start.sample_rate))


async def _turn_away(socket: web.WebSocketResponse, message: str, code: WSCloseCode) -> None:
    with suppress(ConnectionError):
        await socket.send_str(_error_frame(message))
    await socket.close(code=code)


async def _carry(socket: web.WebSocketResponse, call: Call, *, with_results: bool) -> None:
    outgoing: asyncio.Queue[str] = asyncio.Queue(MOST_UNREAD_EVENTS)

    def send_back(frame: str | None) -> None:
        if frame and not outgoing.full():
            outgoing.put_nowait(frame)

    async def listen() -> None:
        try:
            await _receive(socket, call)
        except InputError as error:
            send_back(_error_frame(str(error)))
            call.fail(str(error))
        finally:
            call.end()

    async def answer() -> None:
        while True:
            frame = await outgoing.get()
            with suppress(ConnectionError):
                await socket.send_str(frame)
            outgoing.task_done()

    send_back(call.started.body)
    call.listen(lambda event: send_back(event.body if with_results else without_results(event)))
    async with asyncio.TaskGroup() as tasks:
        helpers = [tasks.create_task(listen()), tasks.create_task(answer())]
        await call.finished.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(outgoing.join(), FAREWELL_SECONDS)
        for helper in helpers:
            helper.cancel()
    await socket.close()


async def _receive(socket: web.WebSocketResponse, call: Call) -> None:
    while call.is_open:
        message = await socket.receive()
        if message.type is WSMsgType.BINARY:
            await call.send(message.data)
        elif message.type is WSMsgType.TEXT:
            _obey(message.data, call)
        elif message.type is WSMsgType.ERROR:
            raise InputError(f"Unreadable frame: {message.data}")
        else:
            return


def _obey(text: str, call: Call) -> None:
    try:
        control = Control.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"Wrong text frame: {explain(error)}") from None
    match control.type:
        case "stop":
            call.end()
        case "withdraw_consent":
            call.end(Reason.CONSENT_WITHDRAWN)
        case "prompt_vowel" | "end_prompt":
            call.prompt_vowel(prompted=control.type == "prompt_vowel")


def _error_frame(message: str) -> str:
    return json.dumps({"type": "error", "message": message})

"""Asterisk's WebSocket channel: control in text frames, as JSON or as `key:value` words, and audio in binary ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from aiohttp import web
from pydantic import BaseModel

from ...config.routes import StreamRoute
from ...models.errors import InputError
from ...pipelines.audio.decoding import AudioFormat
from ..api.context import SWITCHBOARD
from .facts import json_object, read_as
from .legs import StatedStream, begin_with_patient
from .media_socket import add_token_route
from .signals import Signal

ROUTE = "asterisk"
PROTOCOL = "media"
VARIABLE_PREFIX = "VOXSCREEN_"
FORMATS = {
    "ulaw": AudioFormat("mulaw"),
    "alaw": AudioFormat("alaw"),
    "slin": AudioFormat(),
    "slin44": AudioFormat(sample_rate=44100),
    **{f"slin{khz}": AudioFormat(sample_rate=khz * 1000) for khz in (12, 16, 24, 32, 48, 96, 192)},
}


class MediaStart(BaseModel):
    format: str
    channel_id: str | None = None
    channel_variables: dict[str, object] = {}


class Variables(StatedStream, frozen=True):
    mix: Literal["mono", "mixed"] = "mono"


class AsteriskParser:
    def __init__(self, settings: StreamRoute, query: Mapping[str, str]) -> None:
        self._settings, self._query = settings, query

    def text(self, frame: bytes) -> Iterator[Signal]:
        event = _event(frame)
        if event.get("event") != "MEDIA_START":
            return
        start = read_as(MediaStart, event)
        stated = read_as(Variables, {**self._query, **_ours(start.channel_variables)})
        self._query = {}  # it describes the first speaker only
        facts = stated.facts(self._settings, call_id=start.channel_id)
        yield begin_with_patient(
            facts, FORMATS.get(start.format, AudioFormat()), stated.mix, stated.leg(self._settings)
        )
        if start.format not in FORMATS:
            raise InputError("The format must be ulaw, alaw or a slin. Dial with c(slin).")

    def binary(self, frame: bytes) -> Sequence[Signal]:
        return (frame,)


def _event(frame: bytes) -> Mapping[str, object]:
    if not frame.lstrip().startswith(b"{"):
        name, _, words = frame.decode(errors="replace").strip().partition(" ")
        return dict(word.partition(":")[::2] for word in words.split()) | {"event": name}
    if (event := json_object(frame)) is None:
        raise InputError("A control frame is not valid JSON.")
    return event


def _ours(variables: Mapping[str, object]) -> dict[str, object]:
    named = {name.lstrip("_"): value for name, value in variables.items() if value != ""}
    return {
        name.removeprefix(VARIABLE_PREFIX).lower(): named[name] for name in named if name.startswith(VARIABLE_PREFIX)
    }


def install(app: web.Application) -> None:
    if settings := app[SWITCHBOARD].settings.asterisk:
        add_token_route(app, ROUTE, settings, lambda request: AsteriskParser(settings, request.query), [PROTOCOL])

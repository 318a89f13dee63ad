"""The `listen` verb of jambonz. Its first frame is the call's details with the verb's `metadata` merged in."""

from collections.abc import Mapping
from functools import partial

from aiohttp import web
from pydantic import Field

from ...config.routes import Leg, StreamRoute
from ...pipelines.audio.decoding import AudioFormat
from ..api.context import SWITCHBOARD
from .audio_fork import PROTOCOLS, ForkParser, SampleRate
from .facts import read_as
from .legs import Mix, StatedStream, begin_with_patient
from .media_socket import add_token_route
from .signals import Begin

ROUTE = "jambonz"
DIALLED_CHANNEL = 2


class Metadata(StatedStream, frozen=True):
    mix: Mix = Field(alias="mixType")
    rate: SampleRate = Field(alias="sampleRate")
    call_sid: str | None = Field(None, alias="callSid")
    parent_call_sid: str | None = Field(None, alias="parentCallSid")
    caller: str | None = Field(None, alias="from")
    callee: str | None = Field(None, alias="to")
    direction: str = "inbound"
    channel: int = 1
    """jambonz leaves the verb's own `channel` out of the frame, so the site repeats it in `metadata`."""

    def number_of(self, leg: Leg) -> str | None:
        if self.direction == "outbound" and self.parent_call_sid:
            # Inside `dial` the details are the dialled leg's, whose `from` is whatever caller id was presented.
            return self.callee if (leg == "tapped") == (self.channel == DIALLED_CHANNEL) else None
        return self.caller if (leg == "tapped") == (self.direction == "inbound") else self.callee


def describe(settings: StreamRoute, values: Mapping[str, object]) -> Begin:
    stated = read_as(Metadata, values)
    leg = stated.leg(settings)
    facts = stated.facts(settings, call_id=stated.call_sid, number=stated.number_of(leg))
    return begin_with_patient(facts, AudioFormat(sample_rate=stated.rate), stated.mix, leg)


def new_parser(settings: StreamRoute) -> ForkParser:
    return ForkParser(partial(describe, settings), "mixType")


def install(app: web.Application) -> None:
    if settings := app[SWITCHBOARD].settings.jambonz:
        add_token_route(app, ROUTE, settings, lambda _: new_parser(settings), PROTOCOLS)

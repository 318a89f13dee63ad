"""FreeSWITCH's mod_audio_stream and mod_audio_fork. Neither puts its format on the wire, so the metadata must."""

from collections.abc import Mapping
from functools import partial

from aiohttp import web

from ...config.routes import StreamRoute
from ...pipelines.audio.decoding import AudioFormat
from ..api.context import SWITCHBOARD
from .audio_fork import PROTOCOLS, ForkParser, SampleRate
from .facts import read_as
from .legs import Mix, StatedStream, begin_with_patient
from .media_socket import add_token_route
from .signals import Begin

ROUTE = "freeswitch"


class Metadata(StatedStream, frozen=True):
    mix: Mix
    rate: SampleRate


def describe(settings: StreamRoute, values: Mapping[str, object]) -> Begin:
    stated = read_as(Metadata, values)
    audio_format = AudioFormat(sample_rate=stated.rate)
    return begin_with_patient(stated.facts(settings), audio_format, stated.mix, stated.leg(settings))


def new_parser(settings: StreamRoute) -> ForkParser:
    return ForkParser(partial(describe, settings), "mix")


def install(app: web.Application) -> None:
    if settings := app[SWITCHBOARD].settings.freeswitch:
        add_token_route(app, ROUTE, settings, lambda _: new_parser(settings), PROTOCOLS)

"""Twilio Media Streams, forked with <Start><Stream>."""

import base64
import hmac
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

import msgspec
from aiohttp import web

from ...config.routes import Leg, Twilio
from ...models.errors import InputError
from ...pipelines.audio.decoding import AudioFormat, Encoding
from ...pipelines.screening.results import Reason
from ..api.access import Role, open_to
from ..api.context import SWITCHBOARD
from ..api.replies import problem
from ..calls.call import report_bad_input
from .facts import read_as
from .legs import StatedStream
from .media_socket import listen
from .signals import Begin, End, Gap, Signal

ROUTE = "twilio"
PATH = "/v1/twilio"
TRACKS: dict[Leg, str] = {"tapped": "inbound", "other": "outbound"}
ENCODINGS: dict[str, Encoding] = {"audio/x-mulaw": "mulaw", "audio/x-alaw": "alaw"}
SAMPLE_RATE = 8000
BYTES_PER_MS = SAMPLE_RATE // 1000
# Timestamps wander by a few milliseconds. A whole packet's worth is a loss.
SHORTEST_GAP_MS = 15


class Media(msgspec.Struct, gc=False):
    payload: bytes
    track: str = "inbound"
    timestamp: Annotated[int, msgspec.Meta(ge=0, le=1 << 40)] = 0


class MediaFormat(msgspec.Struct, rename="camel", frozen=True):
    encoding: str = "audio/x-mulaw"
    sample_rate: int = SAMPLE_RATE
    channels: int = 1


class Start(msgspec.Struct, rename="camel"):
    call_sid: str
    tracks: list[str] = msgspec.field(default_factory=lambda: ["inbound"])
    media_format: MediaFormat = MediaFormat()
    custom_parameters: dict[str, object] = msgspec.field(default_factory=dict)


class Message(msgspec.Struct, gc=False):
    event: str
    media: Media | None = None
    start: Start | None = None


class Parameters(StatedStream, frozen=True):
    call_token: str | None = None


# Not strict, because Twilio writes its counters as strings. msgspec also undoes the payload's base64.
_decode = msgspec.json.Decoder(Message, strict=False).decode


class TwilioParser:
    def __init__(self, settings: Twilio) -> None:
        self._settings = settings
        self._track = TRACKS[settings.patient]
        self._due_ms = 0.0

    def text(self, frame: bytes) -> Iterable[Signal]:
        try:
            message = _decode(frame)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f"Not a Media Streams message: {error}") from None
        if (media := message.media) is None:
            return self._begin(message.start) if message.start else [End()] if message.event == "stop" else ()
        if media.track != self._track:
            return ()
        late_ms = media.timestamp - self._due_ms
        self._due_ms += len(media.payload) / BYTES_PER_MS
        if late_ms < SHORTEST_GAP_MS:
            return (media.payload,)
        self._due_ms += late_ms
        return Gap(late_ms / 1000), media.payload

    def binary(self, _: bytes) -> Sequence[Signal]:
        raise InputError("Media Streams has no binary frames.")

    def _begin(self, start: Start) -> Iterator[Signal]:
        settings, parameters = self._settings, read_as(Parameters, start.custom_parameters)
        facts, declared = parameters.facts(settings, call_id=start.call_sid), start.media_format
        if parameters.call_token and not _same(parameters.call_token, call_token(settings, facts.call_id or "")):
            raise InputError("The call_token parameter is not this call's.")
        self._track, self._due_ms = TRACKS[parameters.leg(settings)], 0
        yield Begin(
            facts,
            AudioFormat(ENCODINGS.get(declared.encoding, "mulaw")),
            exclusion=None if self._track in start.tracks else Reason.NO_AUDIO,
            needs_announcement=not (parameters.call_token or settings.signature_is_enough),
        )
        if declared.encoding not in ENCODINGS or (declared.sample_rate, declared.channels) != (SAMPLE_RATE, 1):
            raise InputError("mediaFormat must be one channel of G.711 at 8 kHz.")


def signature(settings: Twilio, url: str) -> str:
    return base64.b64encode(_sign(settings, url, "sha1")).decode()


def call_token(settings: Twilio, call_id: str) -> str:
    """The signature is the same for every call. This is good for one, since no call id is taken twice."""
    return _sign(settings, call_id, "sha256").hex()


def install(app: web.Application) -> None:
    if app[SWITCHBOARD].settings.twilio:
        for path in (PATH, f"{PATH}/"):
            app.router.add_get(path, stream, allow_head=False)


@open_to(Role.ANYONE)
async def stream(request: web.Request) -> web.StreamResponse:
    settings = request.app[SWITCHBOARD].settings.twilio
    if not (settings and _is_signed(settings, request.headers.get("X-Twilio-Signature", ""))):
        report_bad_input(ROUTE, "the signature does not match twilio.auth_token and twilio.public_url")
        return problem(403, "The signature is wrong.")
    return await listen(request, ROUTE, settings, TwilioParser(settings))


def _is_signed(settings: Twilio, presented: str) -> bool:
    """Twilio may sign the address with a slash added."""
    url = settings.public_url.removesuffix("/")
    return any(_same(presented, signature(settings, each)) for each in (url, f"{url}/"))


def _sign(settings: Twilio, text: str, digest: str) -> bytes:
    return hmac.digest(settings.auth_token.get_secret_value().encode(), text.encode(), digest)


def _same(presented: str, expected: str) -> bool:
    return hmac.compare_digest(presented.encode(errors="replace"), expected.encode())

"""A recording, screened as a call. It is held in memory and never written to disk."""

import asyncio
import io

from aiohttp import BodyPartReader, MultipartReader, web
from aiohttp.http import HttpProcessingError
from pydantic import BaseModel, Field

from ...models.errors import InputError
from ...models.telephone import Pcm
from ...pipelines.audio.decoding import AudioFormat
from ...pipelines.audio.files import read_recording
from ...pipelines.screening.results import Published, Reason, Result
from ..calls.switchboard import Switchboard
from ..messages import CallFacts
from ..store.audit import Action, Subject
from .access import Role, open_to
from .auditing import note
from .context import SWITCHBOARD
from .contract import Contract
from .replies import problem, reply

ROUTE = "upload"
FORM = "multipart/form-data"
# Each may hold `limits.upload_bytes`, and its samples as well.
MOST_AT_ONCE = 2
TURNS = web.AppKey("upload_turns", asyncio.Semaphore)
FACTS_BYTES, CHUNK_BYTES = 1 << 14, 1 << 18


class UploadFacts(CallFacts, frozen=True):
    channel: int | None = Field(None, ge=1)
    """The patient's, where channels differ. 1 is the left."""


class UploadForm(BaseModel):
    """Two parts, in this order."""

    facts: UploadFacts
    audio: bytes


class Uploaded(Published, frozen=True):
    result: Result
    warnings: list[str]
    """Such as that only part of a damaged file could be read."""


def install(app: web.Application) -> None:
    app[TURNS] = asyncio.Semaphore(MOST_AT_ONCE)
    app.router.add_post("/v1/uploads", upload)


@open_to(Role.CLINICIAN)
@Contract(body=UploadForm, body_type=FORM, reply=Uploaded, statuses=(201,))
async def upload(request: web.Request) -> web.Response:
    """Screen a recording of one person. The reply comes when it is scored, and its events are those of any call."""
    if request.content_type != FORM:
        return problem(415, f"Send the parts `facts` and `audio` as {FORM}.")
    if request.app[TURNS].locked():
        return problem(429, "Other recordings are being screened. Try again in a moment.", {"Retry-After": "5"})
    async with request.app[TURNS]:
        facts, audio = await _read_form(request)
        warnings: list[str] = []
        samples = await asyncio.to_thread(_decode, audio, facts.channel, warnings)
        result = await _screen(request.app[SWITCHBOARD], facts, samples)
    await note(request, Action.UPLOADED, Subject(result.call_id))
    return reply(Uploaded(result=result, warnings=warnings), 201)


async def _read_form(request: web.Request) -> tuple[UploadFacts, io.BytesIO]:
    """Part by part, since aiohttp's own form reader would put the audio in a temporary file."""
    limits = request.app[SWITCHBOARD].settings.limits
    try:
        form = await request.multipart()
        facts = await _read_part(form, "facts", FACTS_BYTES, limits.silence_seconds)
        audio = await _read_part(form, "audio", limits.upload_bytes, limits.silence_seconds)
    except InputError:
        raise
    except (ValueError, AssertionError, HttpProcessingError, ConnectionError, TimeoutError) as error:
        raise InputError("The form is malformed, or stopped part of the way through.") from error
    return UploadFacts.model_validate_json(facts.getvalue()), audio


async def _read_part(form: MultipartReader, name: str, most_bytes: int, stall_seconds: float) -> io.BytesIO:
    part, content = await asyncio.wait_for(form.next(), stall_seconds), io.BytesIO()
    if not isinstance(part, BodyPartReader) or part.name != name:
        raise InputError("The form needs the part `facts`, then the part `audio`.")
    while not part.at_eof():
        content.write(await asyncio.wait_for(part.read_chunk(CHUNK_BYTES), stall_seconds))
        if content.tell() > most_bytes:
            raise web.HTTPRequestEntityTooLarge(most_bytes, text=f"The {name} may be at most {most_bytes:,} bytes.")
    content.seek(0)
    return content


def _decode(audio: io.BytesIO, channel: int | None, warnings: list[str]) -> Pcm:
    try:
        with audio:
            return read_recording(audio, channel, lambda damage: warnings.append(f"The recording {damage}."))
    except InputError as error:
        raise InputError(f"The recording {str(error).replace('--channel', 'the channel field')}.") from error


async def _screen(switchboard: Switchboard, facts: CallFacts, samples: Pcm) -> Result:
    call = await switchboard.open(ROUTE, facts, AudioFormat())
    try:
        await call.send(samples.astype("<i2", copy=False).tobytes())
        call.end()
    finally:
        call.end(Reason.INTERRUPTED)
    await call.finished.wait()
    if call.result is None:
        raise web.HTTPConflict(text="The call was ended by another node.")
    return call.result

"""Phone systems' side of the WebSocket routes and of AudioSocket, written from their protocols alone."""

import asyncio
import base64
import hashlib
import hmac
import json
import uuid
from contextlib import asynccontextmanager, closing
from functools import cache

import aiohttp
import av
import numpy as np
import soxr

from tests.support.calls import new_id, stream_call
from tests.support.processes import TOKEN, eventually
from tests.support.voices import LIVELY, MONOTONE, talk
from voxscreen.pipelines.audio.codecs import open_codec

TWILIO_SECRET, TWILIO_URL = "twilio-secret", "wss://screen.example.org/v1/twilio"
PATIENT_NUMBER = "+447700900123"
ROUTE_SETTINGS = {
    "limits__silence_seconds": 12,
    "audiosocket__allowed_sources": '["127.0.0.1"]',
    "audiosocket__first_audio_seconds": 3,
    "asterisk__patient": "tapped",
    "freeswitch__patient": "tapped",
    "jambonz__patient": "tapped",
    "jambonz__consent_collected": True,
    "jambonz__number_as_caller_id": True,
    "twilio__patient": "tapped",
    "twilio__auth_token": TWILIO_SECRET,
    "twilio__public_url": TWILIO_URL,
    "siprec__allowed_sources": '["127.0.0.1"]',
    "siprec__staff": '[".*@clinic.example"]',
    "siprec__consent_collected": True,
    "siprec__number_as_caller_id": True,
    "siprec__number_region": "GB",
}
TOLERANCE = 0.3


@cache
def voices():
    """The patient's and the clinician's, of equal length."""
    return talk(MONOTONE), talk(LIVELY)


def at_rate(samples, rate):
    return samples if rate == 8000 else (soxr.resample(samples / 32768, 8000, rate) * 32768).astype(np.int16)


def encode(samples, codec, rate=8000):
    """Payloads of 20 ms, by FFmpeg's name for the codec."""
    encoder, samples, size = open_codec(codec, "w", rate), at_rate(samples, rate), rate // 50
    encoder.format, encoder.bit_rate = "s16", 32000
    payloads = []
    for start in range(0, len(samples) - size + 1, size):
        frame = av.AudioFrame.from_ndarray(samples[None, start : start + size], "s16", "mono")
        frame.sample_rate = rate
        payloads += map(bytes, encoder.encode(frame))
    return payloads


def pieces(data, size):
    data = bytes(data)
    return [data[start : start + size] for start in range(0, len(data), size)]


async def result(daemon, call_id):
    return await asyncio.to_thread(daemon.result, call_id)


async def announce(daemon, call_id, **facts):
    status, _ = await asyncio.to_thread(daemon.request, "POST", "/v1/calls", {"call_id": call_id, **facts})
    assert status in {200, 201}


async def started(daemon, call_id):
    path = f"/v1/calls/{call_id}"
    await asyncio.to_thread(eventually, lambda: daemon.request("GET", path)[0] == 200, "the call to start")


async def over_stream(daemon, samples, **facts):
    call_id = new_id()
    await stream_call(daemon, samples, call_id=call_id, **facts)
    return await result(daemon, call_id)


async def assert_heard(daemon, outcome, samples):
    """That the call came out as the same audio does over the daemon's own route."""
    expected = await over_stream(daemon, samples)
    assert expected["score"] is not None
    assert (outcome["outcome"], outcome["reason"]) == (expected["outcome"], None)
    assert abs(outcome["score"] - expected["score"]) <= TOLERANCE
    assert abs(outcome["voice_seconds"] - expected["voice_seconds"]) <= 0.2 * expected["voice_seconds"]


def assert_unscored(outcome, reason):
    assert (outcome["outcome"], outcome["reason"], outcome["score"]) == ("not_assessable", reason, None)


def input_errors(daemon, route):
    return daemon.metric("voxscreen_input_errors_total", route=route)


def twilio_signature(url=TWILIO_URL, secret=TWILIO_SECRET):
    return {"X-Twilio-Signature": base64.b64encode(hmac.digest(secret.encode(), url.encode(), "sha1")).decode()}


def twilio_start(call_sid, tracks=("inbound",), encoding="audio/x-mulaw", **parameters):
    token = hmac.new(TWILIO_SECRET.encode(), call_sid.encode(), hashlib.sha256).hexdigest()
    start = {
        "streamSid": "MZ1",
        "accountSid": "AC1",
        "callSid": call_sid,
        "tracks": tracks,
        "mediaFormat": {"encoding": encoding, "sampleRate": 8000, "channels": 1},
        "customParameters": {"consent": "true", "call_token": token} | parameters,
    }
    return json.dumps({"event": "start", "sequenceNumber": "1", "start": start, "streamSid": "MZ1"})


def twilio_media(samples, track="inbound", codec="pcm_mulaw"):
    def message(number, payload):
        media = {"track": track, "chunk": str(number + 1), "timestamp": str(20 * number + 5)}
        return json.dumps({"event": "media", "media": media | {"payload": base64.b64encode(payload).decode()}})

    return [message(*each) for each in enumerate(encode(samples, codec))]


def asterisk_start(call_id, audio_format="slin", **variables):
    ours = {f"VOXSCREEN_{name.upper()}": value for name, value in ({"consent": "1"} | variables).items()}
    start = {"event": "MEDIA_START", "connection_id": "voxscreen", "channel_id": call_id, "format": audio_format}
    return json.dumps(start | {"optimal_frame_size": 320, "ptime": 20, "channel_variables": ours})


def freeswitch_start(call_id, **metadata):
    return json.dumps({"call_id": call_id, "mix": "mono", "rate": "8k", "consent": "true"} | metadata)


def jambonz_start(call_id, **details):
    known = {"sampleRate": 8000, "mixType": "mono", "callSid": call_id, "callId": "x@192.0.2.1", "sipStatus": 200}
    return json.dumps(known | {"direction": "inbound", "from": "anonymous", "to": "+441632960000"} | details)


STARTS = {"twilio": twilio_start, "asterisk": asterisk_start, "freeswitch": freeswitch_start, "jambonz": jambonz_start}


@asynccontextmanager
async def media_socket(daemon, route, query="", headers=None, protocols=()):
    basic = {"Authorization": f"Basic {base64.b64encode(f'pbx:{TOKEN}'.encode()).decode()}"}
    headers = (twilio_signature() if route == "twilio" else basic) if headers is None else headers
    async with (
        aiohttp.ClientSession() as http,
        http.ws_connect(f"{daemon.url}/v1/{route}{query}", headers=headers, protocols=protocols) as socket,
    ):
        yield socket


async def send_frames(socket, frames):
    for frame in frames:
        await (socket.send_str(frame) if isinstance(frame, str) else socket.send_bytes(frame))


async def socket_call(daemon, route, call_id, frames, **options):
    async with media_socket(daemon, route, **options) as socket:
        await send_frames(socket, frames)
    return await result(daemon, call_id)


def message(kind, payload=b""):
    """Of AudioSocket."""
    return bytes([kind]) + len(payload).to_bytes(2, "big") + payload


def audiosocket_start(call_id):
    return message(0x01, uuid.UUID(call_id).bytes)


def audiosocket_audio(samples, kind=0x10, rate=8000):
    return [message(kind, piece) for piece in pieces(at_rate(samples, rate), rate // 25)]


@asynccontextmanager
async def audiosocket(daemon, source="127.0.0.1"):
    port = daemon.settings["audiosocket_port"]
    reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(source, 0))
    with closing(writer):
        yield reader, writer

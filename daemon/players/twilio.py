import base64
import json
import uuid
from typing import Any

from ...config.routes import Twilio
from ...models.telephone import SAMPLE_RATE
from ..ingest.twilio import BYTES_PER_MS, PATH, call_token, signature
from .playback import Playback, configured, passive


@passive
async def play(playback: Playback) -> None:
    settings = configured(playback.settings.twilio, "twilio")
    headers = {"X-Twilio-Signature": signature(settings, settings.public_url)}
    stream_sid, sent = f"MZ{uuid.uuid4().hex}", 0
    async with playback.http.ws_connect(playback.url + PATH, headers=headers) as socket:
        await socket.send_json({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        await socket.send_str(_message("start", 1, stream_sid, _start(playback, settings, stream_sid)))
        chunk = 0
        async for payload in playback.payloads("mulaw"):
            chunk += 1
            media = {
                "track": "inbound",
                "chunk": str(chunk),
                "timestamp": str(sent // BYTES_PER_MS),
                "payload": base64.b64encode(payload).decode(),
            }
            await socket.send_str(_message("media", chunk + 1, stream_sid, media))
            sent += len(payload)
        await socket.send_str(_message("stop", chunk + 2, stream_sid, {}))


def _start(playback: Playback, settings: Twilio, stream_sid: str) -> dict[str, Any]:
    token = call_token(settings, str(playback.facts.call_id))
    return {
        "streamSid": stream_sid,
        "callSid": f"CA{uuid.uuid4().hex}",
        "tracks": ["inbound"],
        "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": SAMPLE_RATE, "channels": 1},
        "customParameters": playback.stated | {"call_token": token},
    }


def _message(event: str, number: int, stream_sid: str, body: dict[str, Any]) -> str:
    return json.dumps({"event": event, "sequenceNumber": str(number), event: body, "streamSid": stream_sid})

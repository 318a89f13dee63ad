"""One synthetic call into a running daemon, heard back from its broker."""

import asyncio
import json
import uuid
from collections.abc import Callable

import aiomqtt
from aiohttp import ClientError, ClientSession, TCPConnector

from ..config.settings import Settings
from ..models.errors import InputError
from ..pipelines.audio.synthetic import SyntheticVoice, synthetic_call
from .events import EventType, topic_root
from .messages import CallFacts
from .players import websocket
from .players.playback import Playback
from .service import Serving
from .tls import trusting_own_certificate

Show = Callable[[str, str], None]

ECHO_SECONDS = 30


async def demonstrate(serving: Serving, settings: Settings, show: Show) -> None:
    """Show the topic and body of each of the call's MQTT events."""
    call_id = f"synthetic-{uuid.uuid4().hex[:8]}"
    try:
        async with serving.broker.client() as subscriber, asyncio.TaskGroup() as tasks:
            await subscriber.subscribe(f"{topic_root(settings.site)}/+", qos=1)
            hearing = tasks.create_task(_hear(subscriber, call_id, show))
            await _place_call(serving, settings, call_id)
            if not (await asyncio.wait([hearing], timeout=ECHO_SECONDS))[0]:
                raise InputError("its events did not come back. May this login subscribe at the broker?")  # noqa: TRY301
    except* (InputError, ClientError, aiomqtt.MqttError) as errors:
        raise InputError(f"The demo call failed: {errors.exceptions[0]}") from None


async def _hear(subscriber: aiomqtt.Client, call_id: str, show: Show) -> None:
    async for message in subscriber.messages:
        if call_id.encode() in message.payload:
            show(str(message.topic), message.payload.decode())
            if json.loads(message.payload)["type"] == EventType.ENDED:
                return


async def _place_call(serving: Serving, settings: Settings, call_id: str) -> None:
    facts = CallFacts(call_id=call_id, consent=True, reference="synthetic voice", synthetic=True)
    connector = TCPConnector(ssl=trusting_own_certificate(settings) if settings.tls_certificate else True)
    async with ClientSession(
        connector=connector, headers={"Authorization": f"Bearer {serving.folder.admin_token}"}
    ) as http:
        async for _ in websocket.play(Playback(synthetic_call(SyntheticVoice()), facts, serving.url, http)):
            pass

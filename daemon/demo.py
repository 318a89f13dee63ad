"""One synthetic call into a running daemon, heard back from its broker."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator

from aiohttp import ClientSession

from ..pipelines.audio.synthetic import SyntheticVoice, synthetic_call
from .events import EventType, topic_root
from .messages import CallFacts
from .players import websocket
from .players.playback import Playback
from .service import Serving


async def demonstrate(serving: Serving, site: str) -> AsyncIterator[tuple[str, str]]:
    """The topic and body of each of the call's MQTT events."""
    facts = CallFacts(
        call_id=f"synthetic-{uuid.uuid4().hex[:8]}", consent=True, reference="synthetic voice", synthetic=True
    )
    async with serving.broker.client() as subscriber:
        await subscriber.subscribe(f"{topic_root(site)}/+", qos=1)
        calling = asyncio.create_task(_place_call(serving, facts))
        async for message in subscriber.messages:
            event = json.loads(message.payload)
            if event["subject"] == facts.call_id:
                yield str(message.topic), message.payload.decode()
                if event["type"] == EventType.ENDED:
                    break
        await calling


async def _place_call(serving: Serving, facts: CallFacts) -> None:
    async with ClientSession(headers={"Authorization": f"Bearer {serving.folder.admin_token}"}) as http:
        async for _ in websocket.play(Playback(synthetic_call(SyntheticVoice()), facts, serving.url, http)):
            pass

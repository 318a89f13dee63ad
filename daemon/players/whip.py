import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from aiortc import MediaStreamTrack, RTCRtpSender, RTCSessionDescription
from av import AudioFrame
from yarl import URL

from ...config.addresses import is_loopback
from ...models.errors import InputError
from ...models.telephone import SAMPLE_RATE, samples_in
from ..ingest.webrtc import gather_only_on, new_peer
from .playback import Playback, check

# The receiver's jitter buffer gives up the last packets only when more follow.
TRAILING_SILENCE = samples_in(0.2)
CONNECT_SECONDS = 15


class RecordedTrack(MediaStreamTrack):
    kind = "audio"

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        # WebRTC has no way to push back, so it always runs in real time.
        padded = replace(playback, samples=np.pad(playback.samples, (0, TRAILING_SILENCE)), real_time=True)
        self._packets = padded.packets()
        self._position = 0
        self.begun, self.played = asyncio.Event(), asyncio.Event()

    async def recv(self) -> AudioFrame:
        self.begun.set()
        packet = await anext(self._packets, None)
        if packet is None:
            self.played.set()
            return await asyncio.Future()
        frame = AudioFrame.from_ndarray(packet[None], "s16", "mono")
        frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), self._position
        self._position += len(packet)
        return frame


async def play(playback: Playback, codec: str = "audio/opus") -> AsyncIterator[dict[str, Any]]:
    await playback.announce()
    async for event in playback.events_during(publish(playback, codec)):
        yield event


async def publish(playback: Playback, codec: str) -> None:
    endpoint = URL(f"{playback.url}/v1/whip").with_query(call_id=str(playback.facts.call_id))
    if is_loopback(endpoint.host or ""):
        gather_only_on(endpoint.host or "")
    peer, track = new_peer(), RecordedTrack(playback)
    try:
        offered = [each for each in RTCRtpSender.getCapabilities("audio").codecs if each.mimeType == codec]
        peer.addTransceiver(track, "sendonly").setCodecPreferences(offered)
        await peer.setLocalDescription(await peer.createOffer())
        headers = {"Content-Type": "application/sdp"}
        async with playback.http.post(endpoint, data=peer.localDescription.sdp, headers=headers) as response:
            answer, session = await (await check(response)).text(), endpoint.join(URL(response.headers["Location"]))
        await peer.setRemoteDescription(RTCSessionDescription(answer, "answer"))
        try:
            await asyncio.wait_for(track.begun.wait(), CONNECT_SECONDS)
        except TimeoutError:
            raise InputError("The offer was accepted, but no media path was found. Is UDP blocked?") from None
        await track.played.wait()
        async with playback.http.delete(session) as response:
            await check(response)
    finally:
        await peer.close()

"""Receiving one audio track with aiortc."""

import asyncio
import re
from contextlib import suppress

import aioice.ice
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError
from av import AudioFrame

from ...config.addresses import is_loopback
from ...models.errors import InputError
from ...pipelines.audio.decoding import AudioFormat
from ..calls.call import Call

ALL_ADDRESSES = ("0.0.0.0", "::")  # noqa: S104
# Less than this between a frame's time and the last one's end is rounding.
SHORTEST_GAP_SECONDS = 0.002
STALL_SECONDS = 0.6


def gather_only_on(host: str) -> None:
    """Offer candidates on the address that the daemon is bound to, and no other.

    aioice has no setting for this, and by itself leaves out loopback and offers all the rest.
    """
    if host not in ALL_ADDRESSES:
        address = "127.0.0.1" if host == "localhost" else host
        aioice.ice.get_host_addresses = lambda use_ipv4, use_ipv6: [address]  # noqa: ARG005


def new_peer() -> RTCPeerConnection:
    # Without the empty list, aiortc asks Google's STUN server.
    return RTCPeerConnection(RTCConfiguration(iceServers=[]))


async def answer_offer(peer: RTCPeerConnection, offer: str, *, loopback_only: bool) -> str:
    if re.findall(r"^m=(\w+)", offer, re.MULTILINE) != ["audio"]:
        raise InputError("The offer must hold one audio track and nothing else.")
    lines = [line for line in offer.splitlines() if _is_followed(line, loopback_only=loopback_only)]
    try:
        await peer.setRemoteDescription(RTCSessionDescription("\r\n".join([*lines, ""]), "offer"))
        (transceiver,) = peer.getTransceivers()
        transceiver.direction = "recvonly"
        await peer.setLocalDescription(await peer.createAnswer())
    except Exception as error:  # aiortc has no one error for an offer that it cannot use
        raise InputError(
            f"The offer cannot be used ({type(error).__name__}). It needs Opus, G.722 or G.711."
        ) from error
    if transceiver.receiver.track is None:
        raise InputError("The offer does not send audio.")
    return peer.localDescription.sdp.replace("a=rtcp-mux\r\n", "a=rtcp-mux\r\na=rtcp-mux-only\r\n")


def _is_followed(line: str, *, loopback_only: bool) -> bool:
    """Candidates that are left out cost nothing: the sender's own checks reveal its address."""
    if not line.startswith("a=candidate:"):
        return line != "a=end-of-candidates"
    address = "".join(line.split()[4:5])
    return is_loopback(address) if loopback_only else not address.endswith(".local")


async def receive_track(track: MediaStreamTrack, call: Call) -> None:
    """Place each frame by its timestamp, until the track ends."""
    expected: float | None = None
    with suppress(MediaStreamError):
        while True:
            frame = await track.recv()
            if not isinstance(frame, AudioFrame) or frame.time is None:
                continue
            if expected is None:
                call.change_format(AudioFormat("pcm_s16le", frame.sample_rate, frame.layout.nb_channels))
                frame_bytes = 2 * frame.layout.nb_channels
            elif frame.time - expected > SHORTEST_GAP_SECONDS:
                call.gap(frame.time - expected)
            expected = frame.time + frame.samples / frame.sample_rate
            call.push(bytes(frame.planes[0])[: frame.samples * frame_bytes])


async def pause_when_stalled(call: Call) -> None:
    """A sender that suppresses silence sends nothing that would end the utterance."""
    before, last = 0, 0
    while True:
        await asyncio.sleep(STALL_SECONDS)
        if call.packets == last != before:
            call.pause()
        before, last = last, call.packets

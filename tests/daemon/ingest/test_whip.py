import asyncio
import re
from fractions import Fraction

import aiohttp
import numpy as np
import pytest
from aiortc.mediastreams import MediaStreamError
from av import AudioFrame

from tests.support.calls import new_id
from voxscreen.daemon.ingest.webrtc import gather_only_on, new_peer, receive_track


async def offer_of(*kinds):
    gather_only_on("127.0.0.1")
    peer = new_peer()
    for kind in kinds:
        peer.addTransceiver(kind, "sendonly")
    await peer.setLocalDescription(await peer.createOffer())
    sdp = peer.localDescription.sdp
    await peer.close()
    return sdp.encode()


def publish(daemon, call_id, offer, content_type="application/sdp"):
    return daemon.request("POST", f"/v1/whip?call_id={call_id}", offer, daemon.headers | {"Content-Type": content_type})


def announced(daemon):
    assert daemon.request("POST", "/v1/calls", {"call_id": (call_id := new_id()), "consent": True})[0] == 201
    return call_id


async def test_the_answer_receives_only_and_offers_loopback_only(daemon):
    status, answer = publish(daemon, call_id := announced(daemon), await offer_of("audio"))
    assert status == 201
    assert "a=recvonly" in answer
    assert set(re.findall(r"a=candidate:\S+ \d \w+ \d+ (\S+)", answer)) == {"127.0.0.1"}
    daemon.request("POST", "/v1/calls", {"call_id": call_id, "consent": False})
    assert daemon.result(call_id)["reason"] == "consent_withdrawn"


async def test_a_call_that_was_not_announced_is_refused(daemon):
    status, reply = publish(daemon, new_id(), await offer_of("audio"))
    assert (status, "Announce" in reply["error"]) == (404, True)


@pytest.mark.parametrize(("path", "allowed"), [("/v1/whip", "*"), ("/v1/calls", None)])
async def test_another_origin_can_read_a_refusal_of_whip_alone(daemon, path, allowed):
    async with aiohttp.ClientSession() as session, session.post(daemon.url + path) as reply:
        assert (reply.status, reply.headers.get("Access-Control-Allow-Origin")) == (401, allowed)


async def test_an_unusable_offer_is_refused_and_leaves_the_announcement(daemon):
    call_id = announced(daemon)
    assert publish(daemon, call_id, await offer_of("audio", "video"))[0] == 400
    assert publish(daemon, call_id, b"v=0\r\nm=audio nonsense\r\n")[0] == 400
    assert publish(daemon, call_id, await offer_of("audio"), "text/plain")[0] == 415
    assert daemon.request("GET", f"/v1/calls/{call_id}")[0] == 404


async def test_a_missing_frame_becomes_a_gap():
    class Track:
        starts = iter([0, 960, 2880, 3840])

        async def recv(self):
            frame = AudioFrame.from_ndarray(np.ones((1, 1920), np.int16), "s16", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = 48000, Fraction(1, 48000), next(self.starts, None)
            if frame.pts is None:
                raise MediaStreamError
            return frame

    class Recorder(list):
        change_format = staticmethod(lambda _: None)
        gap = list.append

        def push(self, payload):
            self.append(len(payload))

    await asyncio.wait_for(receive_track(Track(), call := Recorder()), 5)
    assert call == [3840, 3840, pytest.approx(0.02), 3840, 3840]

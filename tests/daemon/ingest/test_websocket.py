import aiohttp
import numpy as np
import pytest
import soxr

from tests.support.calls import START, g711, new_id, open_stream, receive_until, stream_call
from tests.support.processes import kinds
from tests.support.voices import LIVELY, MONOTONE, talk


async def test_a_call_without_a_token_is_refused(daemon):
    async with aiohttp.ClientSession(headers={"Authorization": "Bearer wrong"}) as http:
        with pytest.raises(aiohttp.WSServerHandshakeError) as refusal:
            await http.ws_connect(f"{daemon.url}/v1/stream")
    assert refusal.value.status == 401


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"consent": False}, "no_consent"),
        ({"consent": None}, "no_consent"),
        ({"known_diagnosis": True}, "known_diagnosis"),
        ({"under_18": True}, "under_18"),
    ],
)
async def test_an_excluded_call_is_never_scored(daemon, facts, reason):
    events = await stream_call(daemon, talk(MONOTONE), **facts)
    assert kinds(events) == ["started", "ended"]
    assert (events[-1]["data"]["reason"], events[-1]["data"]["voice_seconds"]) == (reason, 0)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"encoding": "mp3"}, "encoding"),
        ({"sample_rate": 0}, "sample_rate"),
        ({"consent": "no"}, "consent"),
        ({"consnet": True}, "consnet"),
    ],
)
async def test_a_wrong_start_frame_is_answered_with_its_cause(daemon, change, named):
    async with open_stream(daemon, **change, caller_id="NHS 943 476 5919") as socket:
        error = await socket.receive_json()
    assert error["type"] == "error"
    assert named in error["message"]
    assert "943 476" not in error["message"] + daemon.log


async def test_a_wrong_frame_later_ends_the_call_with_its_event(daemon):
    async with open_stream(daemon) as socket:
        await socket.send_str("{")
        events = await receive_until(socket, "ended")
    assert kinds(events) == ["started", "error", "ended"]
    assert events[-1]["data"]["reason"] == "bad_input"


async def test_a_call_id_is_used_once(daemon):
    await stream_call(daemon, b"", call_id=(call_id := new_id()))
    async with open_stream(daemon, call_id=call_id) as socket:
        assert "used already" in (await socket.receive_json())["message"]
    assert daemon.result(call_id)["reason"] == "no_audio"


async def test_closing_the_socket_is_as_good_as_stop(daemon):
    async with open_stream(daemon, call_id=(call_id := new_id())) as socket:
        await socket.send_bytes(talk(LIVELY).tobytes())
    assert daemon.result(call_id)["outcome"] == "no_flag"


async def test_each_encoding_and_rate_gives_much_the_same_score(daemon):
    samples = talk(LIVELY)
    expected = (await stream_call(daemon, samples))[-1]["data"]["score"]
    forms = [(g711(samples, law), {"encoding": law}) for law in ("mulaw", "alaw")]
    forms += [(soxr.resample(samples, 8000, rate), {"sample_rate": rate}) for rate in (16000, 44100)]
    for audio, start in forms:
        assert (await stream_call(daemon, audio, **start))[-1]["data"]["score"] == pytest.approx(expected, abs=0.15)


async def test_ten_minutes_sent_at_once_are_all_scored(daemon):
    once = talk(LIVELY)
    events = await stream_call(daemon, np.tile(once, 42), packet_bytes=2 << 20)
    single = (await stream_call(daemon, once))[-1]["data"]
    assert events[-1]["data"]["voice_seconds"] == pytest.approx(42 * single["voice_seconds"], rel=0.03)
    assert "overload" not in events[-1]["data"]["dropped_seconds"]


async def test_withdrawing_consent_retracts_the_alert_and_keeps_nothing(daemon):
    async with open_stream(daemon) as socket:
        await socket.send_bytes(talk(MONOTONE).tobytes())
        await receive_until(socket, "raised")
        await socket.send_json({"type": "withdraw_consent"})
        events = await receive_until(socket, "ended")
    assert kinds(events)[-2:] == ["retracted", "ended"]
    result = events[-1]["data"]
    assert (result["reason"], result["score"], result["evidence"]) == ("consent_withdrawn", None, {})


async def test_the_last_utterance_is_not_scored_once_consent_is_withdrawn_by_http(daemon):
    async with open_stream(daemon, call_id=(call_id := new_id())) as socket:
        await socket.send_bytes(LIVELY.speech(3.6).tobytes())
        await receive_until(socket, "scored")
        daemon.request("POST", "/v1/calls", {"call_id": call_id, "consent": False})
        assert kinds(await receive_until(socket, "ended")) == ["ended"]


async def test_an_announcement_fills_in_the_start_frame(daemon):
    facts = {"call_id": (call_id := new_id()), "consent": True, "reference": "clinic/7 #+", "caller_id": new_id()}
    assert daemon.request("POST", "/v1/calls", START | facts)[0] == 201
    result = (await stream_call(daemon, talk(LIVELY), call_id=call_id, consent=None))[-1]["data"]
    assert (result["outcome"], result["reference"], result["aggregate"]["calls"]) == ("no_flag", "clinic/7 #+", 1)

"""Real recordings into a real daemon, and out of a real Mosquitto. Plumbing only: nothing here shows accuracy."""

import asyncio
import csv

import aiohttp
import pytest

from tests.support.calls import new_id, open_stream, receive_until, stream_call
from tests.support.checkpoints import tiny_ast_checkpoint
from tests.support.processes import Daemon, kinds
from tests.support.voices import LIVELY, MONOTONE, silence, talk
from voxscreen.daemon.messages import CallFacts
from voxscreen.daemon.players import whip
from voxscreen.daemon.players.playback import Playback
from voxscreen.models.telephone import samples_in
from voxscreen.pipelines.audio.cutter import cut_recording
from voxscreen.pipelines.audio.files import read_recording
from voxscreen.pipelines.audio.synthetic import SyntheticVoice, synthetic_call
from voxscreen.pipelines.screening.model import open_model
from voxscreen.pipelines.screening.offline import screen_calls

EXCERPT = samples_in(16)


def screened(model, samples):
    (screening,) = screen_calls(model.manifest, model.engine, [cut_recording(samples, model.manifest.segmentation)])
    return screening.result("from disk")


@pytest.fixture(scope="module")
def voices(corpora, model):
    """The clearest patient and control among the first few passages, so that no codec tips them over."""
    with (corpora / "ipvs/manifest.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["item"] == "passage"]

    def excerpts(label):
        return [read_recording(corpora / "ipvs" / row["path"])[:EXCERPT] for row in rows if row["label"] == label][:8]

    return {
        "patient": max(excerpts("pd"), key=lambda samples: screened(model, samples).score or -9),
        "control": min(excerpts("healthy"), key=lambda samples: screened(model, samples).score or 9),
    }


async def by_websocket(daemon, samples, call_id):
    await stream_call(daemon, samples, call_id=call_id)


async def by_webrtc(daemon, samples, call_id, codec="audio/opus"):
    async with aiohttp.ClientSession(headers=daemon.headers) as http:
        playback = Playback(samples, CallFacts(call_id=call_id, consent=True), daemon.url, http)
        return [event async for event in whip.play(playback, codec)]


@pytest.mark.parametrize("place", [by_websocket, by_webrtc])
async def test_a_patient_raises_one_alert_and_a_control_none(daemon, subscriber, voices, place):
    counted = [("alerts", {}), ("calls", {"outcome": "review"}), ("calls", {"outcome": "no_flag"})]
    before = [daemon.metric(f"voxscreen_{name}_total", **labels) for name, labels in counted]
    voice_before = daemon.metric("voxscreen_voice_seconds_total")
    ids = {who: new_id() for who in voices}

    await asyncio.gather(*(place(daemon, voices[who], ids[who]) for who in voices))

    patient, control = (subscriber.whole_call(ids[who]) for who in ("patient", "control"))
    for events in (patient, control):
        assert kinds(events)[:2] == ["started", "scored"]
        assert kinds(events)[-1] == "ended"
        assert [event["sequence"] for event in events] == list(range(1, len(events) + 1))
        assert len({event["id"] for event in events}) == len(events)
    assert kinds(patient).count("raised") == 1
    assert "raised" not in kinds(control)
    assert (patient[-1]["data"]["outcome"], control[-1]["data"]["outcome"]) == ("review", "no_flag")
    assert {event["topic"] for event in patient} == {f"voxscreen/v1/default/{t}" for t in ("calls", "scores", "alerts")}
    after = [daemon.metric(f"voxscreen_{name}_total", **labels) for name, labels in counted]
    assert [now - then for now, then in zip(after, before, strict=True)] == [1, 1, 1]
    voice = patient[-1]["data"]["voice_seconds"] + control[-1]["data"]["voice_seconds"]
    assert daemon.metric("voxscreen_voice_seconds_total") - voice_before == pytest.approx(voice, abs=0.05)


async def test_the_alert_comes_while_the_call_is_still_open(daemon):
    async with open_stream(daemon, call_id=(call_id := new_id())) as socket:
        await socket.send_bytes(talk(MONOTONE).tobytes())
        alert = (await receive_until(socket, "raised"))[-1]
        state = daemon.request("GET", f"/v1/calls/{call_id}")[1]
    assert alert["data"]["score"] > alert["data"]["threshold"]
    assert (state["live"], state["outcome"]) == (True, "review")
    assert daemon.result(call_id)["outcome"] == "review"


@pytest.mark.parametrize("who", ["patient", "control"])
async def test_the_score_is_the_same_from_disk_in_any_packets_and_among_other_calls(daemon, model, voices, who):
    expected = screened(model, voices[who])
    streams = [stream_call(daemon, voices[who], packet_bytes) for packet_bytes in (77, 320, 4001, 10**6)]
    others = [stream_call(daemon, talk(LIVELY)) for _ in range(12)]

    for events in (await asyncio.gather(*streams, *others))[: len(streams)]:
        result = events[-1]["data"]
        assert result["score"] == pytest.approx(expected.score, abs=0.1)
        assert (result["outcome"], result["voice_seconds"]) == (expected.outcome, expected.voice_seconds)


async def test_webrtc_takes_each_codec(daemon, model):
    samples = talk(LIVELY, 2)
    calls = [by_webrtc(daemon, samples, new_id(), f"audio/{codec}") for codec in ("opus", "G722", "PCMU", "PCMA")]
    for events in await asyncio.gather(*calls):
        assert events[-1]["data"]["score"] == pytest.approx(screened(model, samples).score, abs=0.5)


async def test_a_silent_call_still_ends_and_is_not_a_negative(daemon, subscriber):
    await stream_call(daemon, silence(10), call_id=(call_id := new_id()))
    events = subscriber.whole_call(call_id)
    assert kinds(events) == ["started", "ended"]
    result = events[-1]["data"]
    assert (result["outcome"], result["reason"], result["score"]) == ("not_assessable", "too_little_voice", None)


async def test_a_trained_ast_is_served_as_it_scores_from_disk(tmp_path_factory):
    checkpoint, samples = tiny_ast_checkpoint(tmp_path_factory), synthetic_call(SyntheticVoice(seed=99))
    with Daemon(tmp_path_factory.mktemp("ast"), "--model", str(checkpoint)) as daemon:
        calls = await asyncio.gather(*(stream_call(daemon, samples) for _ in range(3)))
        assert daemon.metric("voxscreen_model_info", architecture="ast") == 1
    expected = screened(open_model(checkpoint), samples).score
    assert expected is not None
    assert [events[-1]["data"]["score"] for events in calls] == pytest.approx([expected] * 3, abs=0.1)

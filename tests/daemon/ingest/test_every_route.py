"""What holds on all the phone routes."""

import asyncio
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from subprocess import PIPE

import numpy as np
import pytest
from aiohttp import WSMsgType, WSServerHandshakeError

from tests.support.phones import (
    STARTS,
    announce,
    assert_heard,
    assert_unscored,
    audiosocket,
    audiosocket_audio,
    audiosocket_start,
    input_errors,
    media_socket,
    pieces,
    result,
    send_frames,
    socket_call,
    started,
    twilio_media,
    voices,
)
from tests.support.processes import VOXSCREEN
from tests.support.rtp import impaired, packets
from tests.support.sip import CLINICIAN, PATIENT, offer, sbc
from tests.support.voices import write_wav
from voxscreen.pipelines.audio.files import read_recording

ROUTES = ["audiosocket", *STARTS, "siprec"]


def frames_of(route, samples):
    if route in {"audiosocket", "siprec", "twilio"}:
        return {"audiosocket": audiosocket_audio, "siprec": packets, "twilio": twilio_media}[route](samples)
    return pieces(samples, 320)


@asynccontextmanager
async def live_call(daemon, route, call_id):
    """Gives a way to send the route's frames, and hangs up afterwards."""
    await announce(daemon, call_id, consent=True)
    if route == "siprec":
        async with sbc(daemon) as peer:
            await peer.invite(headers={"X-Voxscreen-Call-Id": call_id})
            yield peer.send_media
            await peer.ask("BYE")
    elif route == "audiosocket":
        async with audiosocket(daemon) as (_, writer):
            writer.write(audiosocket_start(call_id))
            yield lambda frames: writer.write(b"".join(frames)) or writer.drain()
    else:
        async with media_socket(daemon, route) as socket:
            await socket.send_str(STARTS[route](call_id))
            yield lambda frames: send_frames(socket, frames)


async def place(daemon, route, frames):
    call_id = str(uuid.uuid4())
    async with live_call(daemon, route, call_id) as send:
        await send(frames)
    return await result(daemon, call_id)


async def test_the_call_command_speaks_every_route(phones, tmp_path):
    patient = voices()[0]
    recording = write_wav(tmp_path / "patient.wav", patient)

    async def play(route):
        arguments = ["call", recording, "--via", route, "--reference", route, "--synthetic"]
        process = await asyncio.create_subprocess_exec(VOXSCREEN, *arguments, env=phones.environment, stdout=PIPE)
        output, _ = await process.communicate()
        assert process.returncode == 0
        first, *_, last = map(json.loads, output.splitlines())
        assert first["data"]["route"] == last["data"]["reference"] == route
        assert last["data"]["synthetic"]
        await assert_heard(phones, last["data"], patient)

    await asyncio.gather(*map(play, ROUTES))


@pytest.mark.parametrize("name", ["ipvs/ipvs01_passage1.flac", "ipvs/ipvs05_passage1.flac"])
async def test_a_real_voice_gives_the_same_result_by_every_route_and_under_loss(phones, corpora, name):
    samples = read_recording(corpora / name)[: 30 * 8000]
    for route in ROUTES:
        await assert_heard(phones, await place(phones, route, frames_of(route, samples)), samples)
    await assert_heard(phones, await place(phones, "siprec", impaired(packets(samples))), samples)


@pytest.mark.parametrize("route", ["audiosocket", "twilio"])
async def test_minutes_of_audio_in_one_burst_are_scored_whole(phones, route):
    samples = np.tile(voices()[1], 15)
    outcome = await place(phones, route, frames_of(route, samples))
    await assert_heard(phones, outcome, samples)
    assert "overload" not in outcome["dropped_seconds"]


@pytest.mark.parametrize("route", ROUTES)
async def test_after_consent_is_withdrawn_the_audio_is_discarded_and_the_sender_undisturbed(phones, route):
    call_id, frames = str(uuid.uuid4()), frames_of(route, voices()[0])
    async with live_call(phones, route, call_id) as send:
        await send(frames[:100])
        await started(phones, call_id)
        await announce(phones, call_id, consent=False)
        assert_unscored(await result(phones, call_id), "consent_withdrawn")
        for start in range(100, len(frames), 100):
            await send(frames[start : start + 100])
            await asyncio.sleep(0.02)  # for a closed connection to show
    assert_unscored(await result(phones, call_id), "consent_withdrawn")


async def test_calls_that_send_nothing_or_stall_end_with_their_events_but_those_on_hold_wait(phones, subscriber):
    patient, silent = voices()[0], phones.metric("voxscreen_not_assessable_total", reason="no_audio")

    async def abandon(route, frames):
        call_id = str(uuid.uuid4())
        async with live_call(phones, route, call_id) as send:
            await send(frames)
            return (await asyncio.to_thread(subscriber.whole_call, call_id))[-1]["data"]

    async def never_start():
        async with audiosocket(phones) as (reader, _), media_socket(phones, "twilio") as socket:
            assert (await socket.receive()).type is WSMsgType.CLOSE
            assert await reader.read() == b""

    async with sbc(phones) as held, sbc(phones) as ringing:
        by_label = {"X-Voxscreen-Patient-Label": "1"}
        await ringing.invite(offer(direction="inactive"), by_label, senders=[(PATIENT, None), (CLINICIAN, None)])
        await held.invite()
        await held.invite(offer(direction="inactive"))
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4 * len(ROUTES)))
        recordings = [(route, frames) for route in ROUTES for frames in ([], frames_of(route, patient))]
        *outcomes, _ = await asyncio.gather(*(abandon(*each) for each in recordings), never_start())
        for peer in (held, ringing):
            assert (await peer.invite()).code == 200
            await peer.send_media(packets(patient))
            await peer.ask("BYE")
            await assert_heard(phones, await result(phones, peer.session_id), patient)
    for outcome in outcomes[::2]:
        assert_unscored(outcome, "no_audio")
    for outcome in outcomes[1::2]:
        await assert_heard(phones, outcome, patient)
    assert phones.metric("voxscreen_not_assessable_total", reason="no_audio") >= silent + len(ROUTES)
    assert "which has sent no audio in 3 s" in phones.log


@pytest.mark.parametrize(
    ("route", "junk"),
    [
        ("twilio", '{"event": "media", "media": {"payload": "not base64"}}'),
        ("twilio", b"binary"),
        ("twilio", " " * (1 << 21)),
        ("asterisk", '{"event": '),
        ("freeswitch", '{"mix": "quadraphonic"}'),
        ("jambonz", bytes(1 << 21)),
    ],
    ids=["base64", "binary", "oversized text", "json", "metadata", "oversized audio"],
)
async def test_bad_input_ends_that_call_and_no_other(phones, route, junk):
    good, bad, errors = str(uuid.uuid4()), str(uuid.uuid4()), input_errors(phones, route)
    frames = frames_of(route, voices()[0])
    async with live_call(phones, route, good) as send:
        await send(frames[:225])
        with suppress(ConnectionError):
            await socket_call(phones, route, bad, [STARTS[route](bad), junk])
        await send(frames[225:])
    assert_unscored(await result(phones, bad), "bad_input")
    await assert_heard(phones, await result(phones, good), voices()[0])
    assert input_errors(phones, route) == errors + 1
    assert f"Bad input on {route}, call {bad}: " in phones.log


@pytest.mark.parametrize("route", STARTS)
async def test_a_route_is_off_until_configured(daemon, route):
    with pytest.raises(WSServerHandshakeError, match="404"):
        async with media_socket(daemon, route, headers=daemon.headers):
            pass

"""Asterisk's WebSocket channel, FreeSWITCH and jambonz."""

import numpy as np
import pytest
from aiohttp import WSServerHandshakeError

from tests.support.calls import new_id
from tests.support.phones import (
    PATIENT_NUMBER,
    STARTS,
    assert_heard,
    assert_unscored,
    asterisk_start,
    at_rate,
    encode,
    freeswitch_start,
    jambonz_start,
    media_socket,
    over_stream,
    pieces,
    result,
    socket_call,
    voices,
)
from voxscreen.config.routes import StreamRoute
from voxscreen.daemon.ingest import jambonz

MIX_KEYS = {"asterisk": "mix", "freeswitch": "mix", "jambonz": "mixType"}


@pytest.mark.parametrize(
    ("name", "codec", "rate"), [("ulaw", "pcm_mulaw", 8000), ("alaw", "pcm_alaw", 8000), ("slin44", "pcm_s16le", 44100)]
)
async def test_asterisk_is_decoded_in_the_format_that_it_states(phones, name, codec, rate):
    patient, call_id = voices()[0], new_id()
    frames = [asterisk_start(call_id, name), '{"event": "DTMF_END", "digit": "1"}', *encode(patient, codec, rate)]
    await assert_heard(phones, await socket_call(phones, "asterisk", call_id, frames), patient)


async def test_asterisk_in_plain_text_takes_its_facts_from_the_address(phones):
    patient, call_id = voices()[0], new_id()
    start = f"MEDIA_START connection_id:a channel:WebSocket/a/0x1 channel_id:{call_id} format:slin16 ptime:20"
    frames = [start, "DTMF_END digit:1", *encode(patient, "pcm_s16le", 16000)]
    outcome = await socket_call(phones, "asterisk", call_id, frames, query="?consent=1&reference=r")
    await assert_heard(phones, outcome, patient)
    assert outcome["reference"] == "r"


async def test_asterisk_in_a_compressed_format_ends_as_bad_input(phones):
    call_id = new_id()
    assert_unscored(await socket_call(phones, "asterisk", call_id, [asterisk_start(call_id, "g729")]), "bad_input")


@pytest.mark.parametrize("leg", ["tapped", "other"])
@pytest.mark.parametrize("route", ["freeswitch", "jambonz"])
async def test_of_stereo_only_the_patients_channel_is_scored(phones, route, leg):
    call_id, legs = new_id(), [at_rate(voice, 16000) for voice in voices()]
    stereo = np.stack(legs if leg == "tapped" else legs[::-1], axis=1)
    start = STARTS[route](call_id, **{MIX_KEYS[route]: "stereo"}, patient=leg, rate="16k", sampleRate=16000)
    frames = [start, '{"event": "dtmf", "dtmf": "1"}', "free text", *pieces(stereo, 1283), start]
    await assert_heard(phones, await socket_call(phones, route, call_id, frames), voices()[0])


@pytest.mark.parametrize("route", MIX_KEYS)
async def test_a_mix_or_the_clinicians_leg_is_not_scored(phones, route):
    for stated, reason in (({MIX_KEYS[route]: "mixed"}, "mixed_audio"), ({"patient": "other"}, "no_audio")):
        call_id = new_id()
        frames = [STARTS[route](call_id, **stated), *pieces(voices()[0], 3200)]
        assert_unscored(await socket_call(phones, route, call_id, frames), reason)


@pytest.mark.parametrize(
    ("stated", "reason"),
    [({"consent": ""}, "no_consent"), ({"under_18": "yes"}, "under_18"), ({"known_diagnosis": 1}, "known_diagnosis")],
)
async def test_a_call_that_may_not_be_scored_is_not(phones, stated, reason):
    call_id = new_id()
    frames = [freeswitch_start(call_id, **stated), *pieces(voices()[0], 3200)]
    assert_unscored(await socket_call(phones, "freeswitch", call_id, frames), reason)


async def test_a_refusal_beats_the_consent_that_a_site_collects(phones):
    call_id = new_id()
    frames = [jambonz_start(call_id, consent=False), *pieces(voices()[0], 3200)]
    assert_unscored(await socket_call(phones, "jambonz", call_id, frames), "no_consent")


async def test_a_text_frame_can_withdraw_consent(phones):
    call_id = new_id()
    frames = [freeswitch_start(call_id), *pieces(voices()[0], 3200), '{"consent":false}', bytes(320)]
    assert_unscored(await socket_call(phones, "freeswitch", call_id, frames), "consent_withdrawn")


@pytest.mark.parametrize("route", MIX_KEYS)
async def test_a_second_start_is_a_new_call(phones, route):
    (patient, other), first, second = voices(), new_id(), new_id()
    frames = [STARTS[route](first), *pieces(patient, 3200), STARTS[route](second), *pieces(other, 3200)]
    await assert_heard(phones, await socket_call(phones, route, first, frames), patient)
    await assert_heard(phones, await result(phones, second), other)


async def test_a_number_is_the_caller_id_only_where_the_route_is_told_so(phones):
    told, not_told = new_id(), new_id()
    by_number = await socket_call(phones, "jambonz", told, [jambonz_start(told, **{"from": "+44 7700 900123"})])
    assert by_number["caller"] == (await over_stream(phones, b"", caller_id=PATIENT_NUMBER))["caller"]
    frames = [freeswitch_start(not_told, patient_number=PATIENT_NUMBER)]
    assert (await socket_call(phones, "freeswitch", not_told, frames))["caller"] is None


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        ({}, "+441632960001"),
        ({"patient": "other"}, "+441632960002"),
        ({"direction": "outbound"}, "+441632960002"),
        ({"direction": "outbound", "parentCallSid": "p", "patient": "other"}, "+441632960002"),
        ({"direction": "outbound", "parentCallSid": "p", "channel": 2}, "+441632960002"),
        ({"direction": "outbound", "parentCallSid": "p"}, None),
    ],
)
def test_jambonz_takes_the_number_of_the_patients_leg(details, expected):
    parser = jambonz.new_parser(StreamRoute(patient="tapped", number_as_caller_id=True))
    (begin,) = parser.text(jambonz_start("c", **{"from": "+441632960001", "to": "+441632960002"}, **details).encode())
    assert begin.facts.caller_id == expected


@pytest.mark.parametrize(
    ("route", "protocol"),
    [("asterisk", "media"), ("freeswitch", "audio.drachtio.org"), ("jambonz", "audio.jambonz.org")],
)
async def test_the_upgrade_needs_a_token_and_echoes_the_subprotocol(phones, route, protocol):
    async with media_socket(phones, route, protocols=[protocol]) as socket:
        assert socket.protocol == protocol
    with pytest.raises(WSServerHandshakeError, match="401"):
        async with media_socket(phones, route, headers={}):
            pass

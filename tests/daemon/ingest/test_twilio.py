import base64
import json
from itertools import chain

import pytest
from aiohttp import WSCloseCode, WSServerHandshakeError
from hypothesis import given
from hypothesis import strategies as st

from tests.support.calls import new_id
from tests.support.phones import (
    TWILIO_SECRET,
    TWILIO_URL,
    announce,
    assert_heard,
    assert_unscored,
    media_socket,
    socket_call,
    twilio_media,
    twilio_signature,
    twilio_start,
    voices,
)
from voxscreen.config.routes import Twilio
from voxscreen.daemon.ingest.signals import Gap
from voxscreen.daemon.ingest.twilio import TwilioParser

SETTINGS = Twilio(patient="tapped", auth_token=TWILIO_SECRET, public_url=TWILIO_URL)
BOTH = ("inbound", "outbound")


def media(timestamp, payload):
    body = {"track": "inbound", "timestamp": str(timestamp), "payload": base64.b64encode(payload).decode()}
    return json.dumps({"event": "media", "media": body}).encode()


@given(st.lists(st.tuples(st.binary(min_size=160, max_size=400), st.booleans(), st.integers(0, 7)), min_size=1))
def test_frames_of_any_length_keep_their_place_through_loss_and_jitter(frames):
    parser, position, placed = TwilioParser(SETTINGS), 0, 0
    for payload, is_lost, jitter in frames:
        if not is_lost:
            *gaps, audio = parser.text(media(position // 8 + jitter, payload))
            placed += sum(8000 * gap.seconds for gap in gaps)
            assert audio == payload
            assert abs(placed - position) < 15 * 8
            placed += len(payload)
        position += len(payload)


def test_only_a_jump_in_time_is_a_gap():
    parser = TwilioParser(SETTINGS)
    signals = [signal for at in (5, 24, 47, 300) for signal in parser.text(media(at, bytes(160)))]
    assert [signal for signal in signals if isinstance(signal, Gap)] == [Gap(0.24)]


def test_a_site_can_do_without_call_tokens():
    parser = TwilioParser(SETTINGS.model_copy(update={"signature_is_enough": True}))
    (begin,) = parser.text(twilio_start("CA1", call_token="").encode())
    assert not begin.needs_announcement


@pytest.mark.parametrize("leg", ["tapped", "other"])
async def test_of_both_tracks_only_the_patients_is_scored(phones, leg):
    (patient, clinician), call_id = voices(), new_id()
    tracks = BOTH if leg == "tapped" else BOTH[::-1]
    frames = chain(*zip(twilio_media(patient, tracks[0]), twilio_media(clinician, tracks[1]), strict=True))
    others = ['{"event": "dtmf", "dtmf": {"digit": "1"}}', '{"event": "stop", "stop": {}}']
    start = ['{"event": "connected", "protocol": "Call"}', twilio_start(call_id, BOTH, patient=leg)]
    await assert_heard(phones, await socket_call(phones, "twilio", call_id, [*start, *frames, *others]), patient)


async def test_a_stream_without_the_patients_track_is_not_scored(phones):
    call_id = new_id()
    frames = [twilio_start(call_id, patient="other"), *twilio_media(voices()[1])]
    assert_unscored(await socket_call(phones, "twilio", call_id, frames), "no_audio")


async def test_the_declared_format_is_obeyed(phones):
    patient, alaw, other = voices()[0], new_id(), new_id()
    frames = [twilio_start(alaw, encoding="audio/x-alaw"), *twilio_media(patient, codec="pcm_alaw")]
    await assert_heard(phones, await socket_call(phones, "twilio", alaw, frames), patient)
    assert_unscored(await socket_call(phones, "twilio", other, [twilio_start(other, encoding="G722")]), "bad_input")


async def test_identity_comes_from_parameters_and_never_from_a_query_string(phones):
    call_id = new_id()
    frames = [twilio_start(call_id, consent="", reference="visit-7"), *twilio_media(voices()[0])]
    outcome = await socket_call(phones, "twilio", call_id, frames, query="?consent=true&reference=x")
    assert_unscored(outcome, "no_consent")
    assert outcome["reference"] == "visit-7"


@pytest.mark.parametrize(
    "forge",
    [
        lambda _: {},
        lambda _: {"X-Twilio-Signature": "é"},
        lambda _: twilio_signature(secret="another"),
        lambda _: twilio_signature("wss://elsewhere.example/v1/twilio") | {"Host": "elsewhere.example"},
        lambda daemon: daemon.headers,
    ],
)
async def test_a_wrong_signature_is_refused_before_the_upgrade(phones, forge):
    with pytest.raises(WSServerHandshakeError, match="403"):
        async with media_socket(phones, "twilio", headers=forge(phones)):
            pass


async def test_an_announced_call_needs_no_token_and_its_address_may_end_in_a_slash(phones):
    call_id = new_id()
    await announce(phones, call_id, consent=True)
    frames = [twilio_start(call_id, call_token="", consent=""), *twilio_media(voices()[0])]
    outcome = await socket_call(phones, "twilio", call_id, frames, headers=twilio_signature(f"{TWILIO_URL}/"))
    await assert_heard(phones, outcome, voices()[0])


async def test_a_replayed_signature_opens_no_call(phones):
    real, forged = new_id(), new_id()
    before = await socket_call(phones, "twilio", real, [twilio_start(real)])
    for start in (twilio_start(real), twilio_start(real, call_id=forged), twilio_start(forged, call_token="")):
        async with media_socket(phones, "twilio") as socket:
            await socket.send_str(start)
            assert (await socket.receive()).data == WSCloseCode.POLICY_VIOLATION
    assert phones.request("GET", f"/v1/calls/{forged}")[0] == 404
    assert phones.result(real) == before

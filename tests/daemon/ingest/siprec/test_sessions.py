"""Recording sessions against a real daemon."""

import asyncio
import base64
import socket
import ssl
from itertools import chain

import pylibsrtp
import pytest

from tests.support.calls import new_id, stream_call
from tests.support.phones import (
    PATIENT_NUMBER,
    announce,
    assert_heard,
    assert_unscored,
    input_errors,
    over_stream,
    result,
    voices,
)
from tests.support.processes import PATIENCE_SECONDS, eventually
from tests.support.rtp import CODECS, impaired, packet, packets
from tests.support.sip import CLINICIAN, PATIENT, Reply, metadata, multipart, offer, request, sbc

RELATIVE = "+447700900456@carrier.example"


async def hang_up(phones, peer, call_id=None):
    assert (await peer.ask("BYE")).code == 200
    return await result(phones, call_id or peer.session_id)


def halves(stream):
    """Split in the pause after the first sentence."""
    return stream[:225], stream[225:]


@pytest.mark.parametrize("codec", CODECS)
async def test_loss_reordering_and_duplicates_leave_the_result(phones, codec):
    patient, clinician = voices()
    async with sbc(phones) as peer:
        await peer.invite()
        await peer.send_media(impaired(packets(patient, codec)), packets(clinician))
        await assert_heard(phones, await hang_up(phones, peer), patient)


async def test_srtp_over_mutual_tls_survives_a_wrap_a_refresh_and_a_new_ssrc(phones, certificate):
    patient, key = voices()[0], bytes(range(30))
    srtp = pylibsrtp.Session(pylibsrtp.Policy(key, pylibsrtp.Policy.SSRC_ANY_OUTBOUND))
    sdp = offer(crypto=f"a=crypto:7 AES_CM_128_HMAC_SHA1_80 inline:{base64.b64encode(key).decode()}|2^31")
    stream = [*map(srtp.protect, packets(patient)[:460] + packets(patient, ssrc=2, sequence=7)[460:])]
    async with sbc(phones, "tls", certificate) as peer:
        first = await peer.invite(sdp)
        await peer.send_media(stream[:225])
        assert (await peer.invite(sdp)).body == first.body
        await peer.send_media(stream[225:])
        await assert_heard(phones, await hang_up(phones, peer), patient)
    assert "a=crypto:7 AES_CM_128_HMAC_SHA1_80 inline:" in first.body
    assert base64.b64encode(key).decode() not in first.body
    assert "transport=tls" in first.headers["Contact"]


async def test_tls_without_a_client_certificate_is_refused(phones):
    with pytest.raises((ssl.SSLError, ConnectionError, asyncio.IncompleteReadError)):
        async with sbc(phones, "tls") as peer:
            await peer.ask("OPTIONS")


@pytest.mark.parametrize("how", ["inactive", "no longer sending"])
async def test_what_plays_during_a_hold_is_not_scored(phones, how):
    patient, other = voices()
    before, after = halves(packets(patient))
    held = (
        {"sdp": offer(direction="inactive")} if how == "inactive" else {"senders": [(PATIENT, None), (CLINICIAN, "2")]}
    )
    async with sbc(phones, "tcp") as peer:
        first = await peer.invite()
        await peer.send_media(before)
        answer = await peer.invite(**held)
        await peer.send_media(packets(other, ssrc=9))
        assert (await peer.invite()).ports == first.ports
        await peer.send_media(after)
        await assert_heard(phones, await hang_up(phones, peer), patient)
    assert answer.body.count("a=inactive") == (2 if how == "inactive" else 0)


async def test_a_new_speaker_is_a_new_call_that_needs_its_own_consent(phones):
    patient, other = voices()
    async with sbc(phones) as peer:
        await announce(phones, f"{peer.session_id}.2", consent=True)
        await peer.invite(headers={"X-Voxscreen-Reference": "visit-1"})
        await peer.send_media(packets(patient))
        for ssrc, address in enumerate([RELATIVE, "someone@carrier.example"], 2):
            update = metadata(peer.session_id, [(CLINICIAN, "2"), (address, "1")])
            assert (await peer.ask("UPDATE", multipart(xml=update))).code == 200
            await peer.send_media(packets(other, ssrc=ssrc, sequence=5))
        third = await hang_up(phones, peer, f"{peer.session_id}.3")
    first, second = await result(phones, peer.session_id), await result(phones, f"{peer.session_id}.2")
    await assert_heard(phones, first, patient)
    await assert_heard(phones, second, other)
    assert_unscored(third, "no_consent")
    assert (first["reference"], second["reference"]) == ("visit-1", None)
    assert None is not first["caller"] != second["caller"]


async def test_without_metadata_a_new_ssrc_is_a_new_call(phones):
    (patient, other), call_id = voices(), new_id()
    stated = {"X-Voxscreen-Call-Id": call_id, "X-Voxscreen-Patient-Label": "2", "Content-Type": "application/sdp"}
    async with sbc(phones) as peer:
        await peer.ask("INVITE", offer(), stated)
        await peer.send_media(packets(other), packets(patient) + packets(other, ssrc=2, sequence=65_000))
        assert_unscored(await hang_up(phones, peer, f"{call_id}.2"), "no_consent")
    await assert_heard(phones, await result(phones, call_id), patient)


async def test_metadata_may_come_after_the_invite(phones):
    patient, clinician = voices()
    national = [(CLINICIAN, "1"), ("07700900123@carrier.example", "2")]
    async with sbc(phones) as peer:
        await peer.ask("INVITE", multipart(offer()))
        await peer.ask("UPDATE", metadata(peer.session_id, national), {"Content-Type": "application/rs-metadata"})
        await peer.send_media(packets(clinician), packets(patient))
        outcome = await hang_up(phones, peer)
    await assert_heard(phones, outcome, patient)
    assert outcome["caller"] == (await over_stream(phones, b"", caller_id=PATIENT_NUMBER))["caller"]


@pytest.mark.parametrize(
    ("senders", "reason"),
    [
        ([(PATIENT, "1"), (CLINICIAN, "1")], "mixed_audio"),
        ([(PATIENT, "1"), (RELATIVE, "2")], "no_audio"),
        ([("2002@clinic.example", "1"), (CLINICIAN, "2")], "no_audio"),
    ],
)
async def test_a_session_without_the_patient_alone_is_not_scored(phones, senders, reason):
    async with sbc(phones) as peer:
        assert (await peer.invite(senders=senders)).code == 200
        await peer.send_media(*[packets(voices()[0])] * 2)
        assert_unscored(await hang_up(phones, peer), reason)


async def test_two_senders_on_one_port_are_mixed_audio(phones):
    patient, other = voices()
    async with sbc(phones) as peer:
        await peer.invite()
        await peer.send_media([*chain(*zip(packets(patient), packets(other, ssrc=2), strict=True))])
        assert_unscored(await hang_up(phones, peer), "mixed_audio")


@pytest.mark.parametrize("how", ["http", "header"])
async def test_withdrawn_consent_ends_the_call_but_not_the_session(phones, how):
    before, after = halves(packets(voices()[0]))
    async with sbc(phones) as peer:
        await peer.invite()
        await peer.send_media(before)
        if how == "http":
            await announce(phones, peer.session_id, consent=False)
        else:
            await peer.ask("UPDATE", headers={"X-Voxscreen-Consent": "no"})
        assert_unscored(await result(phones, peer.session_id), "consent_withdrawn")
        assert (await peer.invite()).code == 200
        await peer.send_media(after)
        assert_unscored(await hang_up(phones, peer), "consent_withdrawn")


async def test_the_200_repeats_until_the_ack_and_a_repeated_invite_is_absorbed(phones):
    calls = phones.metric("voxscreen_calls_started_total", route="siprec")
    async with sbc(phones) as peer:
        timer = {"Supported": "timer", "Session-Expires": "1800", "Require": "siprec"}
        invite = peer.request("INVITE", multipart(offer(), metadata(peer.session_id)), timer)
        peer.write(invite)
        first, unprompted = await peer.reply_to(invite), await peer.reply_to(invite)
        peer.write(invite)
        assert first == unprompted == await peer.reply_to(invite)
        peer.acknowledge(first)
        assert (await peer.ask("INVITE")).body == first.body
        bye = peer.request("BYE")
        for _ in range(2):
            peer.write(bye)
            assert (await peer.reply_to(bye)).code == 200
        assert (await peer.ask("UPDATE")).code == 481
    assert first.headers["Session-Expires"] == "1800;refresher=uac"
    assert phones.metric("voxscreen_calls_started_total", route="siprec") == calls + 1
    assert_unscored(await result(phones, peer.session_id), "no_audio")


@pytest.mark.parametrize(
    ("method", "body", "headers", "code"),
    [
        ("OPTIONS", "", {}, 200),
        ("REGISTER", "", {}, 405),
        ("BYE", "", {"To": "<sip:srs@127.0.0.1>;tag=unknown"}, 481),
        ("CANCEL", "", {}, 481),
        ("INVITE", multipart(offer()), {"Require": "siprec, precondition"}, 420),
        ("INVITE", multipart(offer(formats="18 101")), {}, 488),
        ("INVITE", "", {}, 488),
        ("INVITE", multipart("m=nonsense"), {}, 400),
        ("INVITE", multipart(offer()), {"Content-Length": 9000}, 400),
        ("INVITE", multipart(offer()), {"X-Voxscreen-Consent": "perhaps"}, 400),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
async def test_a_request_gets_its_status(phones, method, body, headers, code):
    async with sbc(phones) as peer:
        assert (await peer.ask(method, body, headers)).code == code


async def test_a_cancel_that_beats_the_answer_ends_the_session(phones):
    async with sbc(phones, "tcp") as peer:
        invite = peer.request("INVITE", multipart(offer(), metadata(peer.session_id)))
        cancel = peer.request("CANCEL", sequence=1)
        peer.write(invite + cancel)
        assert (await peer.reply_to(cancel)).code == 200
        assert (await peer.reply_to(invite)).code == 487
    assert_unscored(await result(phones, peer.session_id), "no_audio")


async def test_a_request_out_of_order_is_refused(phones):
    async with sbc(phones) as peer:
        await peer.invite()
        late = peer.request("UPDATE")
        await peer.ask("UPDATE")
        peer.write(late)
        assert (await peer.reply_to(late)).code == 500
        await hang_up(phones, peer)


async def test_the_bye_may_come_by_another_connection(phones):
    async with sbc(phones, "tcp") as first:
        await first.invite()
    async with sbc(phones, "tcp") as second:
        second.dialog = first.dialog
        bye = second.request("BYE", sequence=2)
        second.write(bye)
        assert (await second.reply_to(bye)).code == 200
    assert_unscored(await result(phones, first.session_id), "no_audio")


def test_without_rport_a_response_goes_to_the_port_in_via(phones):
    with socket.socket(type=socket.SOCK_DGRAM) as sender, socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(PATIENCE_SECONDS)
        via = f"SIP/2.0/UDP sbc.example:{listener.getsockname()[1]};branch=z9hG4bK1"
        options = request("OPTIONS", headers={"Via": via, "Call-ID": new_id()})
        sender.sendto(options, ("127.0.0.1", phones.settings["siprec__port"]))
        assert Reply.parse(listener.recv(4096)).headers["Via"] == f"{via};received=127.0.0.1"


@pytest.mark.parametrize("fault", ["dtd", "oversized", "garbage rtp", "unoffered codec"])
async def test_bad_input_ends_that_call_and_not_its_neighbour_on_the_connection(phones, fault):
    patient, errors = voices()[0], input_errors(phones, "siprec")
    async with sbc(phones, "tcp") as good:
        bad = good.neighbour()
        await good.invite()
        await bad.invite()
        if fault in {"dtd", "oversized"}:
            xml = '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>' if fault == "dtd" else f"<a>{' ' * 200_000}</a>"
            assert (await bad.ask("UPDATE", multipart(xml=xml))).code == 400
        else:
            await bad.send_media([b"\xff" * 172 if fault == "garbage rtp" else packet(1, 1, bytes(20), 18)] * 60)
        assert_unscored(await hang_up(phones, bad), "bad_input")
        await good.send_media(packets(patient))
        await assert_heard(phones, await hang_up(phones, good), patient)
    assert input_errors(phones, "siprec") == errors + 1
    assert f"call {bad.session_id}: " in phones.log


async def test_an_unlisted_address_is_heard_neither_in_sip_nor_in_rtp(phones):
    ignored = phones.metric("voxscreen_unlisted_sources_total", route="siprec")
    async with sbc(phones, source="127.0.0.2") as stranger:
        stranger.write(stranger.request("INVITE", multipart(offer(), metadata(stranger.session_id))))
        eventually(lambda: phones.metric("voxscreen_unlisted_sources_total", route="siprec") == ignored + 1)
    async with sbc(phones) as peer:
        await peer.invite()
        await peer.send_media(packets(voices()[0]), source="127.0.0.2")
        assert_unscored(await hang_up(phones, peer), "no_audio")
    assert phones.request("GET", f"/v1/calls/{stranger.session_id}")[0] == 404


async def test_the_audio_of_a_call_that_is_refused_after_the_answer_is_discarded_quietly(phones):
    errors = input_errors(phones, "siprec")
    async with sbc(phones) as peer:
        await stream_call(phones, b"", call_id=peer.session_id)
        await peer.ask("INVITE", multipart(offer()))
        assert (await peer.invite()).code == 200
        await peer.send_media(packets(voices()[0]))
        await hang_up(phones, peer)
    assert input_errors(phones, "siprec") == errors


async def test_when_packets_stop_the_utterance_is_scored_without_waiting_for_more(phones):
    async with sbc(phones) as peer:
        await peer.invite()
        await peer.send_media(packets(voices()[0])[:80])

        def scored():
            state = phones.request("GET", f"/v1/calls/{peer.session_id}")[1]
            return state["voice_seconds"] and state

        assert eventually(scored)["live"]
        await hang_up(phones, peer)

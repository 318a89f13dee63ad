"""SIP's framing and requests, multipart bodies, and SDP."""

from contextlib import suppress
from ipaddress import ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.sip import CRYPTO, KEY, MULTIPART, Reply, metadata, multipart, offer, request
from tests.support.splitting import damaged, split
from voxscreen.daemon.ingest.siprec.body import parse_body
from voxscreen.daemon.ingest.siprec.sdp import Accepted, parse_offer, write_answer
from voxscreen.daemon.ingest.siprec.sip import LONGEST_MESSAGE, Framer, parse_request
from voxscreen.models.errors import InputError

BODY = multipart(offer(crypto=CRYPTO), metadata("s"))
VIA = {"Via": "SIP/2.0/UDP 127.0.0.1:5060;rport;branch=z9hG4bK1"}
INVITE, BYE, PING = request("INVITE", body=BODY, headers=VIA), request("BYE", headers=VIA), b"\r\n\r\n"
LOOPBACK = ip_address("127.0.0.1")


def framed(chunks):
    framer = Framer()
    return [message for chunk in chunks for message in framer.feed(chunk)]


@given(st.lists(st.sampled_from([INVITE, BYE, PING]), max_size=5), st.data())
def test_framing_is_the_same_however_tcp_splits_it(messages, data):
    assert framed(data.draw(split(b"".join(messages)))) == messages


@given(st.integers(0, len(INVITE) - 1))
def test_framing_holds_back_a_truncated_message(length):
    assert framed([BYE + INVITE[:length]]) == [BYE]


@given(st.data())
def test_framing_skips_an_oversized_body_and_goes_on(data):
    huge = request("UPDATE", body="x" * (LONGEST_MESSAGE + 1), headers=VIA)
    first, second = framed(data.draw(split(huge + b"\r\n" + BYE)))
    assert (parse_request(first).is_whole, second) == (False, BYE)


def test_framing_refuses_endless_headers():
    with pytest.raises(InputError):
        framed([b"x" * 1000] * 100)


@settings(max_examples=300)
@given(damaged(INVITE[:400]))
def test_a_damaged_request_is_refused_or_can_be_answered(data):
    with suppress(InputError):
        if parsed := parse_request(data + PING):
            assert parsed.response(400, ("127.0.0.1", 1), "t", {}).startswith(b"SIP/2.0 400 ")
            assert 0 < parsed.reply_port(1) < 65536


@given(st.integers(0, len(INVITE) - 1))
def test_a_truncated_datagram_is_never_taken_as_whole(length):
    with suppress(InputError):
        parsed = parse_request(INVITE[:length])
        assert parsed is None or not parsed.is_whole


def test_compact_and_folded_headers_are_read_and_the_route_is_sent_back():
    lines = [
        "INVITE sip:srs@h SIP/2.0",
        "v: SIP/2.0/UDP a;rport;branch=1, SIP/2.0/UDP b",
        "Via : SIP/2.0/TCP c",
        "Record-Route: <sip:p;lr>",
        'f: "Caf\xe9" <sip:a@h;tag=not-this>\r\n\t;tag=this',
        "t: sip:srs@h",
        "i: id",
        "CSeq: 7 INVITE",
        "l: 2",
        "",
        "okextra",
    ]
    parsed = parse_request("\r\n".join(lines).encode("latin-1"))
    assert (parsed.dialog, parsed.sequence, parsed.body) == (("id", "this"), 7, b"ok")
    response = parsed.response(200, ("127.0.0.1", 99), "ours", {})
    assert b"a;rport=99;branch=1;received=127.0.0.1, SIP/2.0/UDP b\r\nVia: SIP/2.0/TCP c\r\n" in response
    assert {"To": "sip:srs@h;tag=ours", "Record-Route": "<sip:p;lr>"}.items() <= Reply.parse(response).headers.items()


@pytest.mark.parametrize(
    "body",
    [
        BODY,
        BODY.replace("rs-metadata+xml", "rs-metadata"),
        BODY.replace("--part--", "--part\r\nContent-Type: application/gtd\r\n\r\nIAM,"),
        "  \r\n" + multipart(xml=metadata("s")).removesuffix("--part--\r\n") + multipart(offer(crypto=CRYPTO)),
        BODY.replace("\r\n", "\n").replace("Content-Type: ", "content-type:"),
    ],
    ids=["standard", "type without +xml", "a third part and no end", "XML first", "bare line feeds"],
)
def test_the_vendors_bodies_give_their_two_parts(body):
    sdp, xml = parse_body('multipart/mixed; boundary="part"', body.encode())
    assert (parse_offer(sdp), xml.decode()) == (parse_offer(offer(crypto=CRYPTO)), metadata("s"))


@settings(max_examples=300)
@given(damaged(BODY[:700].encode()), damaged(MULTIPART.encode()) | st.just(MULTIPART.encode()))
def test_a_damaged_offer_is_refused_or_answered_line_for_line(body, content_type):
    with suppress(InputError):
        if sdp := parse_body(content_type.decode(errors="replace"), body).sdp:
            streams = parse_offer(sdp)
            terms = [
                Accepted(2, each.crypto, is_wanted=True) if each.is_usable(plain_text=True) else None
                for each in streams
            ]
            assert write_answer(streams, terms, LOOPBACK, "1 1").count("\nm=") == len(streams)


def test_an_answer_keeps_order_and_labels_and_only_what_can_be_decoded():
    sdp = offer(["a_leg"], formats="18 8 0 19 101") + "m=video 9 RTP/AVP 96\r\n"
    streams = parse_offer(sdp + "m=audio 9 RTP/AVP 9\r\na=inactive\r\na=label:b_leg\r\n")
    assert [stream.is_usable(plain_text=True) for stream in streams] == [True, False, True]
    terms = [Accepted(20, None, is_wanted=True), None, Accepted(22, None, is_wanted=True)]
    lines = write_answer(streams, terms, LOOPBACK, "1 1").splitlines()[5:]
    assert [line for line in lines if "rtpmap" not in line] == [
        *("m=audio 20 RTP/AVP 8 0 19 101", "a=recvonly", "a=label:a_leg"),
        *("m=video 0 RTP/AVP 96", "a=label:2"),
        *("m=audio 22 RTP/AVP 9", "a=inactive", "a=label:b_leg"),
    ]


@pytest.mark.parametrize(
    ("crypto", "is_usable"),
    [
        (None, False),
        (CRYPTO, True),
        (f"{CRYPTO}|2^20 WSH=64", True),
        (f"a=crypto:9 F8_128_HMAC_SHA1_80 inline:{KEY}\r\n{CRYPTO}", True),
        (f"{CRYPTO}|2^20|1:4", True),
        (f"{CRYPTO}|2^20|1:4;inline:{KEY}|2^20|2:4", False),
        (f"{CRYPTO} UNENCRYPTED_SRTP", False),
        (CRYPTO[:-4], False),
    ],
)
def test_where_plain_text_is_barred_a_stream_needs_a_key_that_can_be_used(crypto, is_usable):
    assert parse_offer(offer(crypto=crypto))[0].is_usable(plain_text=False) == is_usable

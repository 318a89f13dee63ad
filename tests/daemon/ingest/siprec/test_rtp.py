import asyncio
import base64
import secrets
import socket
from contextlib import ExitStack, closing, suppress
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.phones import voices
from tests.support.rtp import CODECS, COMFORT_NOISE, DTMF, packet, packets
from tests.support.sip import CRYPTO, offer
from tests.support.splitting import damaged
from voxscreen.config.routes import Siprec
from voxscreen.daemon.ingest.listeners import Doorkeeper
from voxscreen.daemon.ingest.signals import End, Gap
from voxscreen.daemon.ingest.siprec.jitter import Restart
from voxscreen.daemon.ingest.siprec.media import Media
from voxscreen.daemon.ingest.siprec.ports import STEADY_TAKES, NoPortError, RtpPort
from voxscreen.daemon.ingest.siprec.rtp import BREAK, Receiver
from voxscreen.daemon.ingest.siprec.sdp import parse_offer
from voxscreen.daemon.ingest.siprec.srtp import SUITES
from voxscreen.models.errors import InputError
from voxscreen.pipelines.audio.decoding import AudioFormat
from voxscreen.pipelines.screening.results import Reason


def frame(number):
    return bytes([number]) * 160


def run(numbers, sequence=0, timestamp=0, ssrc=1):
    return [packet(sequence + number, timestamp + 160 * number, frame(number), ssrc=ssrc) for number in numbers]


def receive(datagrams, crypto=None):
    """All but the formats."""
    receiver = Receiver()
    receiver.configure(parse_offer(offer(crypto=crypto))[0])
    signals = [*(signal for datagram in datagrams for signal in receiver.receive(datagram)), *receiver.drain()]
    return [signal for signal in signals if not isinstance(signal, AudioFormat)]


def seconds_of(signals, bytes_per_second):
    return sum(each.seconds if isinstance(each, Gap) else len(each) / bytes_per_second for each in signals)


@given(
    st.lists(st.lists(st.floats(0, 8), max_size=2), min_size=20, max_size=80),
    st.integers(65_450, 65_535),
    st.integers(2**32 - 15_000, 2**32 - 1),
)
def test_each_packet_keeps_its_place_through_loss_delay_duplicates_and_wraps(delays, sequence, timestamp):
    delays = [[0]] * 4 + delays
    arrivals = sorted((number + delay, number) for number, copies in enumerate(delays) for delay in copies)
    position, heard = 0, []
    for signal in receive(run([number for _, number in arrivals], sequence, timestamp)):
        if isinstance(signal, Gap):
            position += round(signal.seconds * 50)
        else:
            assert signal == frame(position)
            heard.append(position)
            position += 1
    assert heard == [number for number, copies in enumerate(delays) if copies]


def test_the_first_packets_may_be_out_of_order():
    assert receive(run([2, 0, 3, 1, 4], sequence=65_535)) == [*map(frame, range(5))]


@pytest.mark.parametrize(("ssrc", "sequence"), [(2, 990), (2, 1005), (1, 30_000), (1, 200)])
def test_a_new_ssrc_or_a_jump_loses_nothing_and_is_not_spliced(ssrc, sequence):
    before, after = run(range(10), 1000), run(range(10), sequence, 777, ssrc)
    whole, straggler = [*map(frame, range(10))], before[-1:] if ssrc != 1 else []
    assert receive(before + after[:6] + straggler + after[6:]) == [*whole, Restart(ssrc != 1), BREAK, *whole]


def test_a_stray_packet_changes_nothing():
    stream = run(range(12))
    assert receive([*stream[:6], *run([99], ssrc=5), *run([99], 40_000), *stream[6:]]) == [*map(frame, range(12))]


@pytest.mark.parametrize("timestamp", [-80_000, 2**30])
def test_a_timestamp_that_leaps_is_a_break_and_not_hours_of_silence(timestamp):
    assert receive(run(range(5)) + run([5], timestamp=timestamp))[-2:] == [BREAK, frame(5)]


def test_comfort_noise_and_dtmf_are_never_audio_and_silence_keeps_its_length():
    digit = [packet(6 + number, 1600, b"\x05\x8a\x03\x20", DTMF) for number in range(6)]  # no marker, end repeated
    elsewhere = [packet(number, 0, b"\x05\x8a\x03\x20", DTMF, ssrc=7) for number in range(6)]
    quiet = [packet(5, 800, b"\x40", COMFORT_NOISE), *digit, *elsewhere, b"", b"\x00\x01" + bytes(18)]
    signals = receive([*run(range(5)), *quiet, packet(12, 16_800, frame(5))])
    assert signals == [*map(frame, range(5)), Gap(2.0), frame(5)]


def test_a_change_of_codec_in_mid_call_is_followed():
    receiver = Receiver()
    receiver.configure(parse_offer(offer())[0])
    signals = [signal for each in [*run(range(5)), packet(5, 800, frame(5), 8)] for signal in receiver.receive(each)]
    assert [each.encoding for each in signals if isinstance(each, AudioFormat)] == ["mulaw", "alaw"]


@pytest.mark.parametrize(
    ("codec", "bytes_per_second", "gaps"), [("G722", 32_000, [Gap(0.02), Gap(0.04)]), ("opus", 96_000, [])]
)
def test_an_empty_or_missing_payload_keeps_its_length_and_decoding_goes_on(codec, bytes_per_second, gaps):
    stream = packets(voices()[0][:8000], codec)
    signals = receive([*stream[:10], stream[10][:12], *stream[11:20], *stream[22:]])
    assert [each for each in signals if isinstance(each, Gap)] == gaps
    assert seconds_of(signals, bytes_per_second) == pytest.approx(len(stream) / 50)


def test_opus_does_not_hide_heavy_loss_from_the_quality_gate():
    stream = packets(voices()[0], "opus")
    signals = receive([each for number, each in enumerate(stream) if number % 5 != 4])
    assert sum(each.seconds for each in signals if isinstance(each, Gap)) > 0.18 * len(stream) / 50


@pytest.mark.parametrize("codec", CODECS)
@given(data=st.data())
def test_a_damaged_packet_does_not_stop_those_after_it(codec, data):
    stream = packets(voices()[0][:3200], codec)
    signals = receive([*stream[:6], data.draw(damaged(stream[6])), *stream[7:]])
    assert sum(isinstance(signal, bytes) for signal in signals) >= len(stream) - 1


@given(st.lists(st.binary(max_size=40).map(lambda rest: b"\x80" + rest), max_size=60))
def test_any_datagrams_are_read_or_refused(datagrams):
    with suppress(InputError):
        assert all(isinstance(signal, bytes | Gap | Restart | End) for signal in receive(datagrams))


def test_a_mixers_packets_are_refused():
    assert End(Reason.MIXED_AUDIO) in receive([packet(0, 0, frame(0), csrcs=(1, 2))])


def test_sources_that_take_turns_in_bursts_are_refused():
    bursts = [run(range(start, start + 5), ssrc=start % 2) for start in range(0, 40, 5)]
    assert End(Reason.MIXED_AUDIO) in receive([each for burst in bursts for each in burst])


@pytest.mark.parametrize("suite", SUITES)
def test_srtp_is_read_with_its_key_and_refused_with_another(suite):
    right, wrong = (
        f"a=crypto:1 {suite} inline:{base64.b64encode(secrets.token_bytes(SUITES[suite].key_bytes)).decode()}"
        for _ in range(2)
    )
    sender = parse_offer(offer(crypto=right))[0].crypto.session(sending=True)
    stream = [*map(sender.protect, run(range(60), sequence=65_500))]
    assert receive([*stream[:9], *stream[5:]], right) == [*map(frame, range(60))]
    with pytest.raises(InputError):
        receive(stream, wrong)


@pytest.mark.parametrize(
    ("suite", "after_mki"), [("AES_CM_128_HMAC_SHA1_80", 10), ("AES_CM_128_HMAC_SHA1_32", 4), ("AEAD_AES_128_GCM", 0)]
)
@pytest.mark.parametrize(("stated", "mki"), [("|2^31|1:1", b"\x01"), ("|258:4", b"\0\0\x01\x02")])
def test_srtp_may_name_its_key_in_each_packet(suite, after_mki, stated, mki):
    crypto = f"a=crypto:1 {suite} inline:{base64.b64encode(bytes(SUITES[suite].key_bytes)).decode()}{stated}"
    offered = parse_offer(offer(crypto=crypto))[0].crypto
    protected = map(offered.session(sending=True).protect, run(range(9)))
    stream = [each[: len(each) - after_mki] + mki + each[len(each) - after_mki :] for each in protected]
    assert receive(stream, crypto) == [*map(frame, range(9))]
    assert offered.with_new_key().line.endswith(f"|1:{len(mki)}")


def test_srtp_that_wrapped_while_it_was_discarded_can_be_read():
    (offered, _), receiver = parse_offer(offer(crypto=CRYPTO)), Receiver()
    stream = [*map(offered.crypto.session(sending=True).protect, run(range(20), sequence=65_530))]
    receiver.configure(offered)
    receiver.discard(stream[:10])
    assert [signal for each in stream[10:] for signal in receiver.receive(each)][1:] == [*map(frame, range(10, 20))]


async def test_a_port_wakes_the_loop_only_for_a_sender_that_is_not_live():
    settings, loop = Siprec(port=1, patient="caller"), asyncio.get_running_loop()
    port = RtpPort(settings, Doorkeeper("siprec", settings))

    def take_after(count):
        for _ in range(count):
            sender.sendto(frame(0), ("127.0.0.1", port.number))
        return len(port.take())

    with closing(port), socket.socket(type=socket.SOCK_DGRAM) as sender:
        with patch.object(loop, "remove_reader", wraps=loop.remove_reader) as stopped:
            assert [take_after(2) for _ in range(2 * STEADY_TAKES)] == [2] * 2 * STEADY_TAKES
        with patch.object(loop, "add_reader", wraps=loop.add_reader) as resumed:
            assert take_after(50) == 50
    assert stopped.call_count == resumed.call_count == 1


async def test_ports_are_never_shared_and_come_back_when_closed():
    settings = Siprec(port=1, patient="caller", rtp_ports=(31_001, 31_006))
    door = Doorkeeper("siprec", settings)
    for _ in range(2):
        with ExitStack() as stack:
            assert {stack.enter_context(closing(RtpPort(settings, door))).number for _ in range(2)} == {31_002, 31_004}
            with pytest.raises(NoPortError):
                RtpPort(settings, door)


async def test_a_port_that_a_forgotten_call_is_still_sent_to_is_not_given_to_another():
    settings = Siprec(port=1, patient="caller", rtp_ports=(31_100, 31_131))
    stale_ports = {31_100, 31_108, 31_116}

    async def send_stale(sender):
        while True:
            for port in stale_ports:
                sender.sendto(packet(0, 0, frame(0)), ("127.0.0.1", port))
            await asyncio.sleep(0)

    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sending = asyncio.create_task(send_stale(sender))
        for _ in range(20):
            with closing(Media(settings, Doorkeeper("siprec", settings))) as media:
                await media.negotiate(parse_offer(offer()), plain_text=True)
                assert not {stream.port for stream in parse_offer(media.answer(None))} & stale_ports
        sending.cancel()


async def test_a_site_can_ask_for_the_patients_stream_alone():
    settings = Siprec(port=1, patient="caller", other_streams="inactive", public_address="192.0.2.1")
    with closing(Media(settings, Doorkeeper("siprec", settings))) as media:
        await media.negotiate(parse_offer(offer()), plain_text=True)
        unknown, known = media.answer(None), media.answer("2")
    assert [stream.is_sending for stream in parse_offer(known.replace("recvonly", "sendonly"))] == [False, True]
    assert unknown.count("a=recvonly") == 2
    assert " 1 IN IP4 192.0.2.1" in unknown
    assert " 2 IN IP4 192.0.2.1" in known

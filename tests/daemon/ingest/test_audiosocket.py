import asyncio
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.phones import (
    announce,
    assert_heard,
    assert_unscored,
    audiosocket,
    audiosocket_audio,
    audiosocket_start,
    input_errors,
    message,
    pieces,
    result,
    voices,
)
from tests.support.splitting import split
from voxscreen.daemon.ingest.audiosocket import AudioSocketParser
from voxscreen.daemon.ingest.signals import Begin, End
from voxscreen.models.errors import InputError
from voxscreen.pipelines.screening.results import Reason

RATES = dict(zip(range(0x10, 0x19), (8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000), strict=True))
START = audiosocket_start(str(uuid.UUID(int=1)))
MESSAGES = st.lists(st.builds(message, st.sampled_from([0x03, *RATES]), st.binary(max_size=400)), max_size=8)


def parse(chunks, seconds_apart=0):
    parser = AudioSocketParser()
    chunks = [*filter(None, chunks), b""]
    return [signal for number, chunk in enumerate(chunks) for signal in parser.feed(chunk, number * seconds_apart)]


def audio_in(signals):
    return b"".join(signal for signal in signals if isinstance(signal, bytes))


async def place(daemon, call_id, messages, **facts):
    if facts:
        await announce(daemon, call_id, **facts)
    async with audiosocket(daemon) as (reader, writer):
        writer.write(b"".join([audiosocket_start(call_id), *messages, message(0x00)]))
        assert await reader.read() == b"", "the tap sent something back"
    return await result(daemon, call_id)


@given(MESSAGES, st.data())
def test_parse_is_the_same_however_tcp_splits_it(messages, data):
    stream = START + b"".join(messages)
    assert parse(data.draw(split(stream))) == parse([stream])
    assert audio_in(parse([stream])) == b"".join(each[3:] for each in messages if each[0] in RATES)


@given(MESSAGES, st.data())
def test_parse_of_a_truncated_stream_keeps_its_whole_messages(messages, data):
    stream = START + b"".join(messages)
    signals = parse([stream[: data.draw(st.integers(len(START), len(stream)))]])
    assert (type(signals[0]), signals[-1]) == (Begin, End())
    assert audio_in(parse([stream])).startswith(audio_in(signals))


@given(st.binary(max_size=200))
def test_parse_of_any_bytes_ends_the_call_one_way_or_the_other(junk):
    try:
        last = parse([START + junk])[-1]
    except InputError as error:
        last = error
    assert isinstance(last, End | InputError)


@pytest.mark.parametrize(("frame_bytes", "rate"), [(160, "8 kB/s"), (640, "32 kB/s"), (20, "1 kB/s")])
def test_another_codec_under_the_8_khz_type_is_refused_before_any_of_it_is_scored(frame_bytes, rate):
    parser, heard = AudioSocketParser(), []
    with pytest.raises(InputError, match=rate):  # noqa: PT012
        for number in range(100):
            heard += parser.feed(message(0x10, bytes(frame_bytes)), number * 0.02)
    assert heard == []


@pytest.mark.parametrize(("frame_bytes", "seconds_apart"), [(160, 0.01), (640, 0.04), (640, 0), (320, 0.1), (160, 0)])
def test_other_frame_lengths_bursts_and_slow_senders_pass(frame_bytes, seconds_apart):
    assert len(audio_in(parse([message(0x10, bytes(frame_bytes))] * 200, seconds_apart))) == 200 * frame_bytes


@pytest.mark.parametrize(
    ("code", "reason"), [(b"\x01", None), (b"\x02", Reason.INTERRUPTED), (b"", Reason.INTERRUPTED)]
)
def test_an_error_message_ends_the_call(code, reason):
    assert parse([START + message(0xFF, code) + message(0x10, bytes(320))])[1] == End(reason)


async def test_every_sample_rate_is_scored_alike(phones):
    patient = voices()[0]
    for kind, rate in RATES.items():
        audio = audiosocket_audio(patient, kind, rate)
        outcome = await place(phones, str(uuid.uuid4()), [*audio[:99], message(0x03, b"5"), *audio[99:]], consent=True)
        await assert_heard(phones, outcome, patient)


@pytest.mark.parametrize("spell", [str.upper, str.title])
async def test_a_call_keeps_the_letter_case_that_it_was_announced_in(phones, spell):
    call_id = spell(str(uuid.uuid4()))
    outcome = await place(phones, call_id, audiosocket_audio(voices()[0]), consent=True, caller_id="p", reference="r")
    assert (outcome["call_id"], outcome["reference"], outcome["reason"]) == (call_id, "r", None)
    assert outcome["caller"]


async def test_an_unannounced_call_has_no_consent(phones):
    assert_unscored(await place(phones, str(uuid.uuid4()), audiosocket_audio(voices()[0])), "no_consent")


async def test_a_new_uuid_is_a_new_call(phones):
    (patient, other), first, second = voices(), str(uuid.uuid4()), str(uuid.uuid4())
    await announce(phones, second, consent=True)
    both = [*audiosocket_audio(patient, 0x12, 16000), audiosocket_start(second), *audiosocket_audio(other)]
    await assert_heard(phones, await place(phones, first, both, consent=True), patient)
    await assert_heard(phones, await result(phones, second), other)


async def test_g711_in_real_time_ends_the_call_with_its_cause(phones):
    call_id, errors = str(uuid.uuid4()), input_errors(phones, "audiosocket")
    await announce(phones, call_id, consent=True)
    async with audiosocket(phones) as (reader, writer):
        writer.write(audiosocket_start(call_id))
        for frame in pieces(b"\xff" * 800_000, 160):
            if reader.at_eof() or reader.exception():
                break
            writer.write(message(0x10, frame))
            await asyncio.sleep(0.02)
    assert_unscored(await result(phones, call_id), "bad_input")
    assert input_errors(phones, "audiosocket") == errors + 1
    assert "Dial AudioSocket with c(slin)" in phones.log


@pytest.mark.parametrize("junk", [message(0x47), message(0x01, b"short")])
async def test_a_malformed_message_ends_the_call(phones, junk):
    assert_unscored(await place(phones, str(uuid.uuid4()), [junk], consent=True), "bad_input")


async def test_audio_before_the_uuid_opens_no_call(phones):
    errors = input_errors(phones, "audiosocket")
    async with audiosocket(phones) as (reader, writer):
        writer.write(message(0x10, bytes(320)))
        assert await reader.read() == b""
    assert input_errors(phones, "audiosocket") == errors + 1


async def test_an_unlisted_address_is_disconnected(phones):
    async with audiosocket(phones, source="127.0.0.2") as (reader, _):
        assert await reader.read() == b""
    assert phones.metric("voxscreen_unlisted_sources_total", route="audiosocket") == 1

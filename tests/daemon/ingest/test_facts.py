"""Phone numbers, and the parsers of the frames that state a call's facts."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.phones import PATIENT_NUMBER, STARTS, TWILIO_SECRET, TWILIO_URL, twilio_media, voices
from tests.support.splitting import damaged
from voxscreen.config.routes import StreamRoute, Twilio
from voxscreen.daemon.ingest import freeswitch, jambonz
from voxscreen.daemon.ingest.asterisk import AsteriskParser
from voxscreen.daemon.ingest.facts import normalised
from voxscreen.daemon.ingest.signals import Signal
from voxscreen.daemon.ingest.twilio import TwilioParser
from voxscreen.models.errors import InputError

ROUTE = StreamRoute(patient="tapped", number_as_caller_id=True)
PARSERS = {
    "twilio": lambda: TwilioParser(Twilio(auth_token=TWILIO_SECRET, public_url=TWILIO_URL, **dict(ROUTE))),
    "asterisk": lambda: AsteriskParser(ROUTE, {}),
    "freeswitch": lambda: freeswitch.new_parser(ROUTE),
    "jambonz": lambda: jambonz.new_parser(ROUTE),
}
KEYS = "call_id consent caller_id reference under_18 patient patient_number mix mixType rate sampleRate from channel"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("Jane Doe"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


def assert_read_or_refused(route, *frames):
    """A refusal's cause is logged, so it must not quote the frame."""
    parser, signals, cause = PARSERS[route](), [], ""
    try:
        for frame in frames:
            signals += parser.text(frame)
    except InputError as error:
        cause = str(error)
    assert all(isinstance(signal, Signal) for signal in signals)
    assert "Jane" not in cause


@pytest.mark.parametrize("route", PARSERS)
@settings(max_examples=200)
@given(data=st.data())
def test_a_truncated_or_damaged_frame_is_read_or_refused(route, data):
    start = STARTS[route]("c", caller_id="Jane Doe").encode()
    later = twilio_media(voices()[0][:160])[0].encode() if route == "twilio" else start
    assert_read_or_refused(route, data.draw(damaged(start)))
    assert_read_or_refused(route, start, data.draw(damaged(later)))


@pytest.mark.parametrize("route", PARSERS)
@given(stated=st.dictionaries(st.sampled_from(KEYS.split()[1:]), VALUES, max_size=3))
def test_metadata_of_any_type_is_read_or_refused(route, stated):
    assert_read_or_refused(route, STARTS[route]("c", **stated).encode())


@pytest.mark.parametrize("route", PARSERS)
def test_deep_nesting_is_refused(route):
    with pytest.raises(InputError):
        list(PARSERS[route]().text(json.dumps({"a": "?"}).replace('"?"', "[" * 100_000).encode()))


@pytest.mark.parametrize("number", ["+447700900123", "07700 900123", "0044 (7700) 900-123", "447700900123"])
def test_a_number_is_the_same_however_it_is_written(number):
    assert normalised(number, "GB") == PATIENT_NUMBER


@pytest.mark.parametrize(
    "number", ["anonymous", "Restricted", "+266696687", "7378742833", "+86282452253", "0000000000", "2001", ""]
)
@pytest.mark.parametrize("region", ["GB", "US", None])
def test_a_withheld_number_or_an_extension_is_nobodys(number, region):
    assert normalised(number, region) is None

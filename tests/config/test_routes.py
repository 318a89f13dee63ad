import re
import tomllib
from pathlib import Path

import pytest

from voxscreen.config.loading import load_settings

ROOT = Path(__file__).parents[2]
SIPREC = {"port": 5060, "patient": "caller"}
EVERYWHERE = "0.0.0.0"  # noqa: S104


def test_every_route_is_off_by_default():
    settings = load_settings()
    routes = (settings.asterisk, settings.freeswitch, settings.jambonz, settings.twilio, settings.siprec)
    assert {settings.audiosocket_port, *routes} == {None}


def test_a_port_is_enough_for_audiosocket_and_only_loopback_may_use_it():
    audiosocket = load_settings(audiosocket_port=9092).audiosocket
    assert (str(audiosocket.host), audiosocket.consent_collected) == ("127.0.0.1", False)
    assert [audiosocket.allows(source) for source in ("::ffff:127.0.0.1", "::1", "192.0.2.1")] == [True, True, False]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"audiosocket": {"host": "192.0.2.1"}}, "allow_plain_text"),
        ({"audiosocket": {"allowed_sources": ["pbx"]}}, "allowed_sources"),
        ({"jambonz": {"consent_collected": True}}, "jambonz.patient"),
        ({"jambonz": {"patient": "tapped", "number_region": "UK"}}, "number_region"),
        ({"twilio": {"patient": "tapped", "auth_token": "t", "public_url": "wss://a/b?token=c"}}, "public_url"),
        ({"siprec": {"port": 5060}}, "which leg"),
        ({"siprec": SIPREC | {"staff": ["x"]}}, "which leg"),
        ({"siprec": {"port": 5060, "staff": ["("]}}, "siprec.staff"),
        ({"siprec": {"patient": "caller"}}, "give port"),
        ({"siprec": SIPREC | {"tls_port": 5061}}, "tls_certificate"),
        ({"siprec": SIPREC | {"host": "192.0.2.1"}}, "allow_plain_text"),
        ({"siprec": SIPREC | {"host": EVERYWHERE, "allow_plain_text": True}}, "public_address"),
        ({"siprec": SIPREC | {"rtp_ports": [20000, 20001]}}, "rtp_ports"),
    ],
)
def test_an_unsafe_or_incomplete_route_is_refused(options, problem):
    with pytest.raises(ValueError, match=problem):
        load_settings(**options)


@pytest.mark.parametrize("route", ["audiosocket", "asterisk", "freeswitch", "jambonz", "twilio", "siprec"])
def test_the_settings_in_a_routes_page_load(route, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("siprec.pem", "siprec.key", "sbc-ca.pem"):
        Path(name).touch()
    example = re.search(r"```toml\n(.*?)```", (ROOT / f"docs/routes/{route}.md").read_text(), re.DOTALL)[1]
    assert route in tomllib.loads(example)
    assert getattr(load_settings(**tomllib.loads(example)), route)

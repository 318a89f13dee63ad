"""The example file and the reference page have every setting, with its real default."""

import re
import tomllib
from pathlib import Path

from pydantic import BaseModel

from voxscreen.config.settings import Settings

ROOT = Path(__file__).parents[2]
EXAMPLE = (ROOT / "config" / "example.toml").read_text()
WITH_THEIR_OWN_PAGES = {"audiosocket_port", "audiosocket", "asterisk", "freeswitch", "jambonz", "twilio", "siprec"}


def flattened(values, prefix=""):
    flat = {}
    for name, value in dict(values).items():
        if name not in WITH_THEIR_OWN_PAGES:
            is_table = isinstance(value, BaseModel | dict)
            flat |= (
                flattened(value, f"{name}.")
                if is_table
                else {prefix + name: str(value) if isinstance(value, Path) else value}
            )
    return flat


DEFAULTS = flattened(Settings.model_construct())


def test_the_example_sets_every_default_and_nothing_else():
    assert flattened(tomllib.loads(EXAMPLE)) == {name: value for name, value in DEFAULTS.items() if value is not None}


def test_the_example_is_whole_and_valid_with_its_comments_taken_in():
    text = re.sub(r"^# (\w+ = )", r"\1", EXAMPLE, flags=re.MULTILINE)
    given = tomllib.loads(re.sub(r"/etc/voxscreen/[\w.-]+", __file__, text))
    assert flattened(given).keys() == DEFAULTS.keys()
    assert None not in flattened(Settings(**given)).values()


def test_the_page_has_every_setting_with_its_default():
    page = (ROOT / "docs" / "configuration.md").read_text()
    rows = dict(re.findall(r"^\| `([\w.]+)` \| (?:`(.*?)` )?\|", page, re.MULTILINE))
    assert rows == {name: written(value) for name, value in DEFAULTS.items()}


def written(value):
    return "" if value is None else str(value).lower()

from pathlib import Path

import pytest

from voxscreen.models.errors import InputError
from voxscreen.models.folders import MANIFEST_FILE, find_checkpoint


def test_a_name_that_is_both_bundled_and_a_checkpoint_here_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ast").mkdir()
    bundled = find_checkpoint("ast")
    Path("ast", MANIFEST_FILE).touch()
    with pytest.raises(InputError, match=r"Write \./ast .* run from elsewhere"):
        find_checkpoint("ast")
    assert find_checkpoint("./ast") == Path("ast")
    monkeypatch.chdir(bundled.parent)
    assert find_checkpoint("ast") == bundled

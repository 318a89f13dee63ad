import re

import numpy as np
import pytest
import torch

from tests.support.voices import LIVELY
from voxscreen.models.checkpoint import load_network
from voxscreen.models.engine import open_engine
from voxscreen.models.errors import InputError
from voxscreen.models.folders import find_checkpoint
from voxscreen.models.telephone import to_floats

WINDOWS = LIVELY.speech(40).reshape(20, -1)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU here"))]


def bundled():
    return load_network(find_checkpoint("default"))


@pytest.fixture(scope="module")
def exact():
    with torch.no_grad():
        return bundled()(torch.from_numpy(to_floats(WINDOWS))).numpy()


@pytest.mark.parametrize("device", DEVICES)
def test_the_fast_path_agrees_with_plain_fp32_alone_and_in_a_batch(exact, device):
    engine = open_engine(bundled(), device)
    assert engine.score(WINDOWS) == pytest.approx(exact, abs=0.04)
    assert engine.score(WINDOWS[:1]) == pytest.approx(exact[:1], abs=0.04)


def test_a_processor_without_bf16_gets_fp32(exact, monkeypatch):
    monkeypatch.setattr("voxscreen.models.engine.cpu.has_fast_bf16", lambda: False)
    engine = open_engine(bundled(), "cpu")
    assert engine.precision == "fp32"
    assert engine.score(WINDOWS) == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("shape", [(1, 8000), (3, 12000), (16, 16000)])
def test_weights_are_never_laid_out_again_for_a_shape_that_was_seen(shape, capfd):
    engine, windows = open_engine(bundled(), "cpu"), WINDOWS[: shape[0], : shape[1]]
    engine.score(windows)
    with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
        engine.score(windows)
    steps = capfd.readouterr().out
    assert ",convolution," in steps
    assert not re.findall(r",reorder,.*x3x3,", steps)


def test_gain_has_no_say_and_silence_is_a_number(exact):
    engine = open_engine(bundled(), "cpu", "fp32")
    assert engine.score(WINDOWS // 4) == pytest.approx(exact, abs=0.02)
    assert np.isfinite(engine.score(WINDOWS[:1] * 0)).all()


def test_a_missing_device_is_named():
    with pytest.raises(InputError, match="no device 'cuda:99'"):
        open_engine(bundled(), "cuda:99")

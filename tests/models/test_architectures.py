import json

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from typer.testing import CliRunner

from tests.support.checkpoints import SMALL_OPTIONS
from voxscreen.cli.main import app
from voxscreen.models.architectures import ARCHITECTURES, build_network
from voxscreen.models.engine import open_engine
from voxscreen.models.errors import InputError
from voxscreen.models.spec import NetworkSpec
from voxscreen.models.telephone import to_floats
from voxscreen.pipelines.audio.synthetic import SyntheticVoice

AST_PAPERS_COUNTS = {"ast": 86_171_137, "resnet50": 23_510_081, "densenet161": 26_474_209, "vit": 85_799_425}
SPEECH = SyntheticVoice().speech(5)[:32000]


def small(architecture, **options):
    torch.manual_seed(0)
    return build_network(NetworkSpec(architecture=architecture, options=SMALL_OPTIONS[architecture] | options)).eval()


def test_parameter_counts_are_the_papers():
    listed = json.loads(CliRunner().invoke(app, ["models", "--json"]).stdout)
    counts = {row["name"]: row["parameters"] for row in listed}
    assert counts.keys() >= ARCHITECTURES.keys()
    assert {name: counts[name] for name in AST_PAPERS_COUNTS} == AST_PAPERS_COUNTS
    assert counts["ulossian"] == pytest.approx(11_692_525, rel=0.02)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@torch.no_grad()
def test_logits_ignore_gain_and_the_rest_of_the_batch(architecture):
    network, waveforms = small(architecture), torch.from_numpy(to_floats(SPEECH)).view(4, -1)
    together = network(waveforms)
    assert together.shape == (4, 2)
    torch.testing.assert_close(network(waveforms[1:2] / 8), together[1:2], atol=1e-3, rtol=0)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_any_length_and_silence_give_finite_logits(architecture):
    engine = open_engine(small(architecture), "cpu")
    for length in (6400, 12345, 32000):
        assert np.isfinite(engine.score(np.stack([SPEECH[:length], np.zeros(length, np.int16)]))).all()


@pytest.mark.parametrize("architecture", ["resnet50", "ulossian"])
@torch.no_grad()
def test_folding_changes_no_logit(architecture):
    network, waveforms = small(architecture), torch.from_numpy(to_floats(SPEECH)).view(4, -1)
    for parameter in network.parameters():
        parameter.add_(0.01 * torch.randn_like(parameter))
    network.train()(waveforms)
    unfolded = network.eval()(waveforms)
    network.fold()
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in network.modules())
    torch.testing.assert_close(network(waveforms), unfolded, atol=1e-4, rtol=1e-3)


def test_a_narrow_ulossian_gets_the_same_gradients_in_the_trainers_layout():
    waveforms, gradients = torch.from_numpy(to_floats(SPEECH)).view(4, -1), []
    for layout in (torch.contiguous_format, torch.channels_last):
        network = small("ulossian").to(memory_format=layout)
        network(waveforms).sum().backward()
        gradients.append({name: each.grad for name, each in network.trunk.named_parameters()})
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


class NoUploads(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if getattr(result, "is_meta", False):
            assert not any(getattr(each, "is_cpu", False) for each in args), f"{func} takes a tensor from the host"
        return result


@pytest.mark.parametrize("architecture", [name for name in ARCHITECTURES if name != "fbdnn"])
@torch.no_grad()
def test_graphable_pass_stays_on_its_device(architecture):
    """The meta device stands in for a GPU: it has no values, so reading one raises."""
    network = small(architecture)
    network.prepare_to_serve(torch.device("meta"), torch.float16)
    with NoUploads():
        assert network(torch.zeros(2, 8000, device="meta")).shape == (2, 2)
    assert network.graphable


@torch.no_grad()
def test_ast_has_only_the_tokens_that_the_window_needs():
    network = small("ast", frames=1001)
    tokens = [network.trunk.embeddings(network.frontend(torch.zeros(1, n))).shape[1] for n in (16000, 80000)]
    assert tokens == [2 + 12 * 19, 1190]


def test_fbdnn_features_follow_the_voice():
    frontend = small("fbdnn").frontend

    def features(samples):
        values = frontend(torch.from_numpy(to_floats(samples))[None])[0].tolist()
        return dict(zip(frontend.names, values, strict=True))

    clear, breathy = (features(SyntheticVoice(pitch_hz=180, breathiness=each).vowel(2)) for each in (0.01, 0.2))
    assert np.exp(clear["pitch_hz"]) == pytest.approx(180, rel=0.05)
    assert breathy["percussive_db_mean"] > clear["percussive_db_mean"]
    assert breathy["jitter_percent"] > clear["jitter_percent"]
    assert np.isnan(features(np.zeros(8000, np.int16))["jitter_percent"])


def test_fbdnn_band_pass_removes_hum():
    voice = torch.from_numpy(to_floats(SPEECH[:16000]))[None]
    hummed = voice + 0.3 * voice.std() * torch.sin(2 * torch.pi * 50 * torch.arange(16000) / 8000)
    filtered, unfiltered = (
        (frontend(hummed) - frontend(voice))[0, :13].norm()
        for frontend in (small("fbdnn").frontend, small("fbdnn", band_pass=False).frontend)
    )
    assert filtered < unfiltered / 5


@pytest.mark.parametrize(
    ("architecture", "options", "message"),
    [
        ("resnet18", {}, "Unknown architecture 'resnet18'. Choose from ulossian, ast"),
        ("ast", {"layers": 2}, "layers"),
        ("vit", {"width": 50}, "multiple of attention_heads"),
        ("ulossian", {"spectrum": {"mels": 2}}, "mels"),
        ("fbdnn", {"classifier": "xgboost"}, "classifier must be one of dnn, svm"),
        ("fbdnn", {"band_hz": [3400, 300]}, "band_hz"),
    ],
)
def test_wrong_options_are_named(architecture, options, message):
    with pytest.raises(InputError, match=message):
        build_network(NetworkSpec(architecture=architecture, options=options))

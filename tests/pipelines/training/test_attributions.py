import numpy as np
import pytest
import torch

from voxscreen.models.architectures import build_network
from voxscreen.models.spec import NetworkSpec
from voxscreen.models.telephone import to_floats
from voxscreen.pipelines.training.attributions import feature_attributions, shapley_values


def fbdnn(**options):
    torch.manual_seed(0)
    return build_network(NetworkSpec(architecture="fbdnn", options=options)).eval().requires_grad_(requires_grad=False)


def test_shapley_values_add_up_to_the_logits_distance_from_the_mean_voices(windows):
    network, window = fbdnn(), windows[0]
    head = network.kinds.index(window.kind)
    logit = network(torch.from_numpy(to_floats(window.samples))[None])[0, head]
    of_the_mean = network.heads(network.trunk(network.trunk.standardise.centre[None]))[0, head]
    values = shapley_values(network, window, np.random.default_rng(0))
    assert float(values.sum()) == pytest.approx(float(logit - of_the_mean), abs=1e-5)


def test_only_the_feature_that_a_network_reads_is_credited(windows):
    network = fbdnn(reducer="identity", hidden=[])
    network.heads[0].weight.zero_()[:, network.frontend.names.index("pitch_hz")] = 1
    (first, size), *others = feature_attributions(network, windows).items()
    assert first == "pitch_hz"
    assert size == pytest.approx(np.log(110), abs=0.2)
    assert {size for _, size in others} == {0}


def test_nothing_is_attributed_without_named_features_or_windows(windows):
    assert (
        feature_attributions(build_network(NetworkSpec(architecture="ulossian", options={"width": 4})), windows) == {}
    )
    assert feature_attributions(fbdnn(), []) == {}

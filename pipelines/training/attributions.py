"""Which of its named features a network's scores rest on."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...models.architectures.fbdnn import FbDnn
from ...models.network import Network
from ...models.telephone import to_floats
from ..audio.windows import Window

MOST_WINDOWS = 200
ORDERS = 16


@torch.no_grad()
def feature_attributions(network: Network, windows: Sequence[Window]) -> dict[str, float]:
    """Each feature's mean absolute Shapley value in logits, largest first. Empty but for FB-DNN."""
    if not isinstance(network, FbDnn):
        return {}
    scored = [window for window in windows if window.kind in network.kinds]
    if not scored:
        return {}
    random = np.random.default_rng(0)
    chosen = random.permutation(len(scored))[:MOST_WINDOWS]
    sizes = torch.stack([shapley_values(network, scored[index], random).abs() for index in chosen]).mean(dim=0)
    return dict(sorted(zip(network.frontend.names, sizes.tolist(), strict=True), key=lambda pair: -pair[1]))


def shapley_values(network: FbDnn, window: Window, random: np.random.Generator) -> Tensor:
    """Reveal the features one by one in random orders, and credit each with the change in the logit that it makes.

    A hidden feature is NaN, which the network reads as the training mean.
    """
    device = network.frontend.taper.device
    features = network.frontend(torch.from_numpy(to_floats(window.samples))[None].to(device))[0]
    count = len(features)
    turns = torch.from_numpy(random.random((ORDERS, count)).argsort()).to(device)
    revealed = turns[:, None, :] < torch.arange(count + 1, device=device)[:, None]
    logits = network.supervised_logits(torch.where(revealed, features, torch.nan).flatten(0, 1))[0]
    changes = logits[:, network.kinds.index(window.kind)].view(ORDERS, count + 1).diff(dim=1)
    return changes.gather(1, turns).mean(dim=0)

"""How windows reach the part of a network that a stage trains."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...models.errors import InputError
from ...models.network import Network
from ...models.telephone import FULL_SCALE, Pcm
from ..audio.windows import Window
from .features import FeatureCache
from .recipe import Stage


class Feed:
    """From the waveform, or from a cache of what the front end or the frozen trunk made of it."""

    def __init__(
        self,
        network: Network,
        device: torch.device,
        cache: FeatureCache | None = None,
        *,
        past_trunk: bool = False,
    ) -> None:
        self.network = network
        self.device = device
        self.cache = cache
        self.past_trunk = past_trunk

    def whole(self, windows: Sequence[Window]) -> Tensor:
        if self.cache:
            return self.cache.batch(windows)
        return self._frontend([window.samples for window in windows])

    def varied(self, windows: Sequence[Window], length: int, stage: Stage, random: np.random.Generator) -> Tensor:
        if self.cache:
            return self.cache.batch(windows)
        starts = random.integers([len(window.samples) - length + 1 for window in windows])
        features = self._frontend([w.samples[start : start + length] for w, start in zip(windows, starts, strict=True)])
        return _mask(_mask(features, stage.time_mask, axis=-1), stage.frequency_mask, axis=-2)

    def outputs(self, features: Tensor) -> list[Tensor]:
        return [self.network.heads(features)] if self.past_trunk else self.network.supervised_logits(features)

    @torch.no_grad()
    def _frontend(self, rows: Sequence[Pcm]) -> Tensor:
        waveforms = torch.from_numpy(np.stack(rows)).to(self.device, non_blocking=True) / FULL_SCALE
        features: Tensor = self.network.frontend(waveforms)
        return features


def _mask(features: Tensor, largest_share: float, axis: int) -> Tensor:
    """Hide one random stretch of each row along an axis."""
    if not largest_share:
        return features
    if features.dim() <= -axis:
        raise InputError("This architecture reads waveforms, so it has no bands for frequency_mask to hide.")
    shape = [len(features)] + [1] * (features.dim() - 1)
    width = torch.rand(shape, device=features.device) * largest_share
    start = torch.rand(shape, device=features.device) * (1 - width)
    position = torch.linspace(0, 1, features.shape[axis], device=features.device).view(-1, *[1] * (-axis - 1))
    return features * ((position < start) | (position >= start + width))

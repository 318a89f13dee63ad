"""The image networks that the AST paper compares with. Each reads the spectrogram as a square grey picture."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import interpolate
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..frontends import MelPicture
from ..network import Network, Standardise
from .transformer import Encoder, Size, renamed

COLOURS = 3


class SquarePicture(nn.Module):
    def __init__(self, spectrum: Mapping[str, Any], side: int, spread: float) -> None:
        super().__init__()
        self.mel = MelPicture(spectrum, spread)
        self.side = side

    def forward(self, waveforms: Tensor) -> Tensor:
        grey: Tensor = interpolate(self.mel(waveforms).unsqueeze(1), (self.side, self.side), mode="bilinear")
        return grey.expand(-1, COLOURS, -1, -1)


def _linear_heads(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(Standardise(inputs), nn.Linear(inputs, outputs))


class ResNet50(Network):
    def __init__(
        self, outputs: int, *, spectrum: Mapping[str, Any] = {}, side: int = 224, blocks: Sequence[int] = (3, 4, 6, 3)
    ) -> None:
        from timm.models.resnet import Bottleneck, ResNet

        trunk = ResNet(Bottleneck, tuple(blocks), num_classes=0)  # type: ignore[arg-type]
        super().__init__(SquarePicture(spectrum, side, spread=1), trunk, _linear_heads(trunk.num_features, outputs))

    def fold(self) -> None:
        for module in list(self.trunk.modules()):
            for (name, layer), (norm_name, norm) in pairwise(list(module.named_children())):
                if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    setattr(module, name, fuse_conv_bn_eval(layer, norm))
                    setattr(module, norm_name, nn.Identity())


class DenseNet161(Network):
    def __init__(
        self,
        outputs: int,
        *,
        spectrum: Mapping[str, Any] = {},
        side: int = 224,
        blocks: Sequence[int] = (6, 12, 36, 24),
        growth: int = 48,
    ) -> None:
        from timm.models.densenet import DenseNet

        trunk = DenseNet(growth, tuple(blocks), num_classes=0)
        super().__init__(SquarePicture(spectrum, side, spread=1), trunk, _linear_heads(trunk.num_features, outputs))


class Vit(Network):
    def __init__(self, outputs: int, *, spectrum: Mapping[str, Any] = {}, side: int = 224, **size: int) -> None:
        from transformers import ViTConfig, ViTModel

        config = ViTConfig(image_size=side, **Size(**size).config())
        stock = ViTModel(config, add_pooling_layer=False)
        trunk = Encoder(stock.embeddings, stock.layers, stock.layernorm, summaries=1)
        super().__init__(SquarePicture(spectrum, side, spread=0.5), trunk, _linear_heads(config.hidden_size, outputs))

    def load_backbone(self, weights: dict[str, Tensor]) -> None:
        super().load_backbone(renamed(weights))

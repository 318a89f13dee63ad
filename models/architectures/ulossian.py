"""After "A Hybrid U-Lossian Deep Learning Network for Screening and Evaluating Parkinson's Disease".

The paper's parameter count is a ResNet-18 with its 1,000-way output plus about 3,000, so the U-Net is that
small, and the 1,000 outputs serve as the embedding that the heads read.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool2d, relu
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..frontends import Mfcc, Spectrum
from ..network import Network

PAPER_SPECTRUM = {"sample_rate": 16000, "fft_size": 400, "frame": 400, "hop": 200, "bands": 40}
EMBEDDING = 1000
MASK_CHANNELS = 8


class NormedConv(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        super().__init__(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))

    def fold(self) -> None:
        convolution, norm = self
        if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            self[0], self[1] = fuse_conv_bn_eval(convolution, norm), nn.Identity()


class MaskUNet(nn.Module):
    """Says how much each cell of the picture should count."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.fine = NormedConv(1, MASK_CHANNELS)
        self.medium = NormedConv(MASK_CHANNELS, MASK_CHANNELS)
        self.coarse = NormedConv(MASK_CHANNELS, MASK_CHANNELS)
        self.dropout = nn.Dropout(dropout)
        self.fuse_medium = NormedConv(2 * MASK_CHANNELS, MASK_CHANNELS)
        self.fuse_fine = nn.Conv2d(2 * MASK_CHANNELS, 1, 1)

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        fine = relu(self.fine(picture))
        medium = relu(self.medium(max_pool2d(fine, 2)))
        coarse = self.dropout(relu(self.coarse(max_pool2d(medium, 2))))
        fused = relu(self.fuse_medium(_join(medium, coarse)))
        return self.fuse_fine(_join(fine, fused)).sigmoid(), coarse


def _join(skipped: Tensor, smaller: Tensor) -> Tensor:
    return torch.cat([skipped, interpolate(smaller, size=skipped.shape[2:])], dim=1)


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.stride = stride = 1 if inputs == outputs else 2
        self.first = NormedConv(inputs, outputs, stride=stride)
        self.second = NormedConv(outputs, outputs)
        self.shortcut = nn.Identity() if stride == 1 else NormedConv(inputs, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        # Strided here: on few channels, oneDNN's strided 1x1 convolution gives wrong gradients or hangs.
        skipped = self.shortcut(maps[:, :, :: self.stride, :: self.stride])
        return relu(self.second(relu(self.first(maps))) + skipped)


def resnet18(width: int) -> nn.Sequential:
    widths = [width * factor for factor in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
    return nn.Sequential(
        NormedConv(1, width, 7, 2),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        *map(Residual, widths, widths[1:]),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(widths[-1], EMBEDDING),
    )


class MaskedResNet(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.unet = MaskUNet(dropout)
        self.resnet = resnet18(width)

    def forward(self, coefficients: Tensor) -> Tensor:
        return self.embed(coefficients)[0]

    def embed(self, coefficients: Tensor) -> tuple[Tensor, Tensor]:
        """The embedding, and the U-Net's innermost maps."""
        picture = coefficients.unsqueeze(1)
        mask, innermost = self.unet(picture)
        return self.resnet(picture * mask), innermost


class ULossian(Network):
    trunk: MaskedResNet

    def __init__(
        self, outputs: int, *, spectrum: Mapping[str, Any] = {}, width: int = 64, dropout: float = 0.2
    ) -> None:
        frontend = Mfcc(Spectrum(**{**PAPER_SPECTRUM, **spectrum}))
        super().__init__(frontend, MaskedResNet(width, dropout), nn.Linear(EMBEDDING, outputs))
        self.inner_heads = nn.Linear(MASK_CHANNELS, outputs)

    def supervised_logits(self, features: Tensor) -> list[Tensor]:
        embedding, innermost = self.trunk.embed(features)
        return [self.heads(embedding), self.inner_heads(innermost.mean(dim=(2, 3)))]

    def fold(self) -> None:
        for module in list(self.modules()):
            if isinstance(module, NormedConv):
                module.fold()

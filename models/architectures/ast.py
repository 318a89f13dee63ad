"""After "Transformer-based transfer learning on self-reported voice recordings for Parkinson's disease diagnosis".

The paper repeats short clips to 10 s. Here the position table is cut to the window instead, so a pass costs only
what the window's length needs.
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate
from transformers import ASTConfig, ASTModel
from transformers.models.audio_spectrogram_transformer.modeling_audio_spectrogram_transformer import ASTEmbeddings

from ..errors import InputError
from ..frontends import MelPicture
from ..network import Network, Standardise
from .transformer import Encoder, Size, renamed

SUMMARY_TOKENS = 2
POSITIONS = "embeddings.position_embeddings"
PROJECTION = "embeddings.patch_embeddings.projection.weight"
CLASS_TOKEN = "embeddings.cls_token"  # noqa: S105
DISTILLATION_TOKEN = "embeddings.distillation_token"  # noqa: S105


class TrueLengthEmbeddings(ASTEmbeddings):
    def __init__(self, config: ASTConfig) -> None:
        super().__init__(config)
        self.rows, self.columns = self.get_shape(config)  # type: ignore[no-untyped-call]
        nn.init.trunc_normal_(self.position_embeddings, std=config.initializer_range)

    def forward(self, input_values: Tensor) -> Tensor:
        """(batch, bands, frames) to (batch, tokens, width)."""
        patches = self.patch_embeddings.projection(input_values.unsqueeze(1))
        summaries = torch.cat([self.cls_token, self.distillation_token], dim=1).expand(len(patches), -1, -1)
        positions = _fitted(self.position_embeddings, self.rows, patches.shape[3])
        return torch.cat([summaries, patches.flatten(2).transpose(1, 2)], dim=1) + positions


class Ast(Network):
    def __init__(self, outputs: int, *, spectrum: Mapping[str, Any] = {}, frames: int = 1001, **size: int) -> None:
        """`frames` is the length of the position table, not of the input."""
        frontend = MelPicture(spectrum, spread=0.5)
        config = ASTConfig(num_mel_bins=frontend.spectrum.bands, max_length=frames, **Size(**size).config())
        width = config.hidden_size
        stock, embeddings = ASTModel(config), TrueLengthEmbeddings(config)
        heads = nn.Sequential(Standardise(width), nn.LayerNorm(width), nn.Linear(width, outputs))
        super().__init__(frontend, Encoder(embeddings, stock.layers, stock.layernorm, SUMMARY_TOKENS), heads)
        self._grid = embeddings.rows, embeddings.columns

    def load_backbone(self, weights: dict[str, Tensor]) -> None:
        weights = renamed(weights)
        if {POSITIONS, PROJECTION, CLASS_TOKEN} <= weights.keys():
            weights |= self._from_audio(weights) if DISTILLATION_TOKEN in weights else self._from_images(weights)
        super().load_backbone(weights)

    def _from_audio(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        if (weights[POSITIONS].shape[1] - SUMMARY_TOKENS) % self._grid[0]:
            raise InputError("The pretrained AST was made for another number of bands than this spectrum has.")
        return {POSITIONS: _fitted(weights[POSITIONS], *self._grid)}

    def _from_images(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """As AST itself was started. Summing the colours' filters is the same as showing them a grey picture."""
        summary, patches = weights[POSITIONS][:, :1], weights[POSITIONS][:, 1:]
        side = math.isqrt(patches.shape[1])
        return {
            POSITIONS: torch.cat([summary, summary, _resized(patches.unflatten(1, (side, side)), self._grid)], dim=1),
            PROJECTION: weights[PROJECTION].sum(dim=1, keepdim=True),
            DISTILLATION_TOKEN: weights[CLASS_TOKEN],
        }


def _fitted(table: Tensor, rows: int, columns: int) -> Tensor:
    """A position table cut to so many columns of time, or stretched if it has too few."""
    grid = table[:, SUMMARY_TOKENS:].unflatten(1, (rows, -1))
    patches = grid[:, :, :columns].flatten(1, 2) if columns <= grid.shape[2] else _resized(grid, (rows, columns))
    return torch.cat([table[:, :SUMMARY_TOKENS], patches], dim=1)


def _resized(grid: Tensor, size: tuple[int, int]) -> Tensor:
    """(1, rows, columns, width) to (1, patches, width)."""
    return interpolate(grid.permute(0, 3, 1, 2), size, mode="bilinear").flatten(2).transpose(1, 2)

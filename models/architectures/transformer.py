"""What AST and ViT share: transformers' encoder layers, and the names that published weights go by."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

# Files keep the names that they were first published under; the library's modules have moved on.
PUBLISHED_NAMES = {
    r"^(audio_spectrogram_transformer|vit)\.": "",
    r"encoder\.layer\.": "layers.",
    r"attention\.query": "q_proj",
    r"attention\.key": "k_proj",
    r"attention\.value": "v_proj",
    r"attention\.output\.dense": "attention.o_proj",
    r"intermediate\.dense": "mlp.fc1",
    r"output\.dense": "mlp.fc2",
}


@dataclass(frozen=True)
class Size:
    width: int = 768
    depth: int = 12
    attention_heads: int = 12

    def config(self) -> dict[str, Any]:
        if self.width % self.attention_heads:
            raise ValueError("width must be a multiple of attention_heads")
        return {
            "hidden_size": self.width,
            "intermediate_size": 4 * self.width,
            "num_hidden_layers": self.depth,
            "num_attention_heads": self.attention_heads,
            "attn_implementation": "sdpa",
        }


class Encoder(nn.Module):
    """A picture to the mean of its summary tokens.

    The layers are called directly: the library's own pass builds a needless mask while a CUDA graph is captured.
    """

    def __init__(self, embeddings: nn.Module, layers: Iterable[nn.Module], norm: nn.Module, summaries: int) -> None:
        super().__init__()
        self.embeddings = embeddings
        self.layers = nn.ModuleList(layers)
        self.layernorm = norm
        self.summaries = summaries

    def forward(self, picture: Tensor) -> Tensor:
        tokens = self.embeddings(picture)
        for layer in self.layers:
            tokens = layer(tokens)
        summaries: Tensor = self.layernorm(tokens[:, : self.summaries])
        return summaries.mean(dim=1)


def renamed(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    def rename(name: str) -> str:
        for published, present in PUBLISHED_NAMES.items():
            name = re.sub(published, present, name)
        return name

    return {rename(name): tensor for name, tensor in weights.items()}

"""The feature-based deep neural network, with its ablations and the classifiers that it was compared with.

After "Enhancing parkinson disease detection through feature based deep learning with autoencoders and neural
networks", which gives no layer sizes.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from ..network import Network, Standardise
from .classical import CLASSIFIERS, ClassicalHeads
from .summaries import Summaries

REDUCERS = ("autoencoder", "pca", "identity")
DENOISING = 0.1


class PrincipalComponents(nn.Module):
    axes: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("axes", torch.eye(inputs, outputs))

    def fit(self, centred: Tensor) -> None:
        strongest_first = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)
        self.axes.copy_(strongest_first[:, : self.axes.shape[1]])

    def forward(self, centred: Tensor) -> Tensor:
        return centred @ self.axes


class Encoder(nn.Module):
    def __init__(self, inputs: int, reduce: nn.Module) -> None:
        super().__init__()
        self.standardise = Standardise(inputs)
        self.reduce = reduce

    def filled(self, features: Tensor) -> Tensor:
        """Standardised, with the training mean for each measure that could not be taken."""
        return torch.nan_to_num(self.standardise(features))

    def forward(self, features: Tensor) -> Tensor:
        latent: Tensor = self.reduce(self.filled(features))
        return latent


class FbDnn(Network):
    graphable = False
    slow_frontend = True
    frontend: Summaries
    trunk: Encoder

    def __init__(  # noqa: PLR0913
        self,
        outputs: int,
        *,
        spectrum: Mapping[str, Any] = {},
        coefficients: int = 13,
        band_pass: bool = True,
        band_hz: Sequence[float] = (300, 3400),
        reducer: str = "autoencoder",
        encoder: Sequence[int] = (64, 32, 16),
        classifier: str = "dnn",
        hidden: Sequence[int] = (128, 64, 32),
        dropout: float = 0.3,
        batch_norm: bool = True,
    ) -> None:
        for name, chosen, known in (("reducer", reducer, REDUCERS), ("classifier", classifier, ("dnn", *CLASSIFIERS))):
            if chosen not in known:
                raise ValueError(f"{name} must be one of {', '.join(known)}")
        frontend = Summaries(spectrum, coefficients, band_hz if band_pass else None)
        inputs = len(frontend.names)
        reduce, latent = _reducer(reducer, [inputs, *encoder])
        heads = (
            _dnn([latent, *hidden], outputs, dropout, batch_norm=batch_norm)
            if classifier == "dnn"
            else ClassicalHeads(classifier, outputs)
        )
        super().__init__(frontend, Encoder(inputs, reduce), heads)
        self.decoder = _stack([*reversed(encoder), inputs]) if reducer == "autoencoder" else None

    def adapt(self, read_cached: Callable[[], Tensor]) -> None:
        features = read_cached()
        self.trunk.standardise.fit(features)
        if isinstance(self.trunk.reduce, PrincipalComponents):
            self.trunk.reduce.fit(self.trunk.filled(features))

    def reconstruction_loss(self, features: Tensor) -> Tensor:
        if self.decoder is None:
            return super().reconstruction_loss(features)
        clean = self.trunk.filled(features)
        noisy = clean + DENOISING * torch.randn_like(clean)
        return nn.functional.mse_loss(self.decoder(self.trunk.reduce(noisy)), clean)

    def prepare_to_serve(self, device: torch.device, trunk_dtype: torch.dtype) -> None:  # noqa: ARG002
        super().prepare_to_serve(device, torch.float32)  # it is tiny, and its features are not yet centred


def _reducer(name: str, sizes: Sequence[int]) -> tuple[nn.Module, int]:
    """The module, and how many numbers it gives."""
    if name == "identity":
        return nn.Identity(), sizes[0]
    return _stack(sizes) if name == "autoencoder" else PrincipalComponents(sizes[0], sizes[-1]), sizes[-1]


def _stack(sizes: Sequence[int]) -> nn.Sequential:
    """Linear layers, with a ReLU between each two."""
    return nn.Sequential(*[layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU())][:-1])


def _dnn(sizes: Sequence[int], outputs: int, dropout: float, *, batch_norm: bool) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, width in pairwise(sizes):
        norm = nn.BatchNorm1d(width) if batch_norm else nn.Identity()
        layers += [nn.Linear(inputs, width), norm, nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(sizes[-1], outputs))

"""What every architecture has in common."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from .errors import InputError

SMALLEST_SCALE_SHARE = 0.1


class Standardise(nn.Module):
    """Centres and scales each feature by the training data, once fitted. Fitting passes over NaNs."""

    centre: Tensor
    scale: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))

    def fit(self, features: Tensor) -> None:
        self.centre.copy_(features.nanmean(dim=0).nan_to_num())
        spread = (features - self.centre).square().nanmean(dim=0).nan_to_num().sqrt()
        # A feature that hardly moves in training would otherwise magnify rounding errors.
        self.scale.copy_(spread.clamp_min(SMALLEST_SCALE_SHARE * spread.mean() + 1e-12))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.centre) / self.scale


class Network(nn.Module):
    """Waveforms (batch, samples) to logits (batch, kinds), at any length.

    The front end has nothing to train and stays in fp32. The trunk is the part that may be pretrained or
    frozen. The heads give one logit for each kind of utterance.
    """

    graphable = True
    """Whether a pass stays on the device throughout, so that it can be captured as a CUDA graph."""
    slow_frontend = False
    """Whether the front end costs more than the rest, so that training caches its output and not the trunk's.

    Its `repr` names that cache, and so must show every setting.
    """
    carries_trunk = False
    """Whether a checkpoint must hold even a frozen trunk, because a server could not fetch its backbone."""
    kinds: tuple[str, ...] = ()
    """The kind of utterance that each logit is for."""

    def __init__(self, frontend: nn.Module, trunk: nn.Module, heads: nn.Module) -> None:
        super().__init__()
        self.frontend = frontend
        self.trunk = trunk
        self.heads = heads
        self.trunk_dtype = torch.float32

    def forward(self, waveforms: Tensor) -> Tensor:
        features = self.frontend(waveforms).to(self.trunk_dtype)
        logits: Tensor = self.heads(self.trunk(features).float())
        return logits

    def supervised_logits(self, features: Tensor) -> list[Tensor]:
        """Every output that the loss is applied to, the final one first."""
        return [self.heads(self.trunk(features))]

    def reconstruction_loss(self, features: Tensor) -> Tensor:  # noqa: ARG002
        """What a stage with no labels minimises."""
        raise InputError(f"{type(self).__name__} has no autoencoder to train.")

    def adapt(self, read_cached: Callable[[], Tensor]) -> None:
        """Fit what needs no labels or gradients to the training windows' cached features, before the first step."""
        for module in self.heads.children():
            if isinstance(module, Standardise):
                module.fit(read_cached())

    def load_backbone(self, weights: dict[str, Tensor]) -> None:
        """Start the trunk from a pretrained file's tensors. Those that it has no place for are left."""
        needed = self.trunk.state_dict()
        for name, tensor in needed.items():
            if name not in weights or weights[name].shape != tensor.shape:
                found = tuple(weights[name].shape) if name in weights else "missing"
                raise InputError(
                    f"The pretrained weights do not fit this {type(self).__name__}: "
                    f"{name} should be {tuple(tensor.shape)}, and is {found}."
                )
        self.trunk.load_state_dict({name: weights[name] for name in needed})

    def prepare_to_serve(self, device: torch.device, trunk_dtype: torch.dtype) -> None:
        """Trade the ability to be trained or saved for speed. The heads are cheap, and stay in fp32."""
        self.eval().requires_grad_(requires_grad=False)
        self.fold()
        self.to(device)
        self.trunk.to(dtype=trunk_dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.trunk_dtype = trunk_dtype

    def fold(self) -> None:
        """Merge layers that only training keeps apart."""

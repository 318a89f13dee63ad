"""Runs a network as fast as the device allows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, Protocol

from ..errors import InputError
from ..telephone import Floats, Pcm

if TYPE_CHECKING:
    import torch

    from ..network import Network

Precision = Literal["auto", "fp32"]


class Engine(Protocol):
    """Not thread-safe: one thread at a time may use an engine."""

    device: str
    precision: str
    largest_batch: int
    """More windows than this gain nothing from being scored together."""

    def score(self, windows: Pcm) -> Floats:
        """Windows of one length (batch, samples) to logits (batch, kinds)."""

    def warm_up(self, lengths: Iterable[int]) -> None:
        """Pay the one-off costs for windows of these lengths now, before a caller waits on them."""


def open_engine(network: "Network", device: str = "auto", precision: Precision = "auto") -> Engine:
    """An engine that takes the network over. `auto` is CUDA when present, else the CPU."""
    from .cpu import CpuEngine
    from .cuda import CudaEngine

    chosen = choose_device(device)
    if chosen.type == "cuda":
        return CudaEngine(network, chosen, reduced=precision == "auto")
    return CpuEngine(network, reduced=precision == "auto")


def choose_device(name: str) -> "torch.device":
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    name = "cuda:0" if name == "cuda" else name
    present = ["cpu"] if name == "cpu" else ["cpu", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]
    if name not in present:
        raise InputError(f"There is no device '{name}' here. Choose from auto, {', '.join(present)}.")
    # In TF32 a front end's resampler would put rounding noise into the empty upper bands, where the CPU has none.
    torch.backends.cudnn.allow_tf32 = False
    return torch.device(name)

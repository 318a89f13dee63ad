from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from ..network import Network
from ..telephone import Floats, Pcm, to_floats

# oneDNN lays weights out by the size of the job. Any middling one gives the layout that all of ours use.
TYPICAL_BATCH, TYPICAL_MAP = 4, (10, 40)


def has_fast_bf16() -> bool:
    """Without instructions of its own, bf16 is emulated and is slower than fp32."""
    return bool(torch.cpu._is_avx512_bf16_supported())  # noqa: SLF001


class CpuEngine:
    device = "cpu"
    largest_batch = 16

    def __init__(self, network: Network, *, reduced: bool) -> None:
        use_bf16 = reduced and has_fast_bf16()
        self.precision = "bf16" if use_bf16 else "fp32"
        network.prepare_to_serve(torch.device("cpu"), torch.bfloat16 if use_bf16 else torch.float32)
        if reduced and torch.backends.mkldnn.is_available():
            _pack_convolutions(network.trunk)
        self._network = network

    @torch.inference_mode()
    def score(self, windows: Pcm) -> Floats:
        batches = torch.from_numpy(to_floats(windows)).split(self.largest_batch)
        return torch.cat([self._network(batch) for batch in batches]).numpy()

    def warm_up(self, lengths: Iterable[int]) -> None:
        for length in lengths:
            self.score(np.zeros((1, length), np.int16))


class PackedConvolution(nn.Module):
    """Keeps its weights in oneDNN's layout. Redoing that on every pass is half the cost of a small batch."""

    def __init__(self, original: nn.Conv2d) -> None:
        super().__init__()
        self.geometry = (original.padding, original.stride, original.dilation, original.groups)
        self.bias = original.bias
        self.packed = torch.ops.mkldnn._reorder_convolution_weight(  # noqa: SLF001
            original.weight, *self.geometry, (TYPICAL_BATCH, original.in_channels, *TYPICAL_MAP)
        )

    def forward(self, maps: Tensor) -> Tensor:
        result: Tensor = torch.ops.mkldnn._convolution_pointwise(  # noqa: SLF001
            maps, self.packed, self.bias, *self.geometry, "none", [], ""
        )
        return result


def _pack_convolutions(module: nn.Module) -> None:
    for name, child in module.named_children():
        # A convolution that cuts patches for a transformer runs once, and its owner reads its weights.
        if type(child) is nn.Conv2d and max(child.kernel_size) < min(TYPICAL_MAP):
            setattr(module, name, PackedConvolution(child))
        else:
            _pack_convolutions(child)

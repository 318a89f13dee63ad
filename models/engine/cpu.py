from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from ..network import Network
from ..telephone import Floats, Pcm, to_floats

# A larger one cuts patches for a transformer: it runs once, and its owner reads its weights.
LARGEST_PACKED_KERNEL = 7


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
    """Keeps its weights in oneDNN's layout. Redoing that on every pass is up to half the cost of a small batch.

    The layout depends on the input's shape and the processor, and a wrong one is far slower than none.
    """

    def __init__(self, original: nn.Conv2d) -> None:
        super().__init__()
        self.geometry = (original.padding, original.stride, original.dilation, original.groups)
        self.weight, self.bias = original.weight, original.bias
        self._by_shape: dict[torch.Size, Tensor] = {}
        self._by_layout: dict[bytes, Tensor] = {}

    def forward(self, maps: Tensor) -> Tensor:
        if maps.shape not in self._by_shape:
            self._by_shape[maps.shape] = self._pack(maps.shape)
        result: Tensor = torch.ops.mkldnn._convolution_pointwise(  # noqa: SLF001
            maps, self._by_shape[maps.shape], self.bias, *self.geometry, "none", [], ""
        )
        return result

    def _pack(self, shape: torch.Size) -> Tensor:
        packed = torch.ops.mkldnn._reorder_convolution_weight(self.weight, *self.geometry, shape)  # noqa: SLF001
        layout = torch.ops.mkldnn._get_mkldnn_serialized_md(packed).numpy().tobytes()  # noqa: SLF001
        return self._by_layout.setdefault(layout, packed)


def _pack_convolutions(module: nn.Module) -> None:
    for name, child in module.named_children():
        if type(child) is nn.Conv2d and max(child.kernel_size) <= LARGEST_PACKED_KERNEL:
            setattr(module, name, PackedConvolution(child))
        else:
            _pack_convolutions(child)

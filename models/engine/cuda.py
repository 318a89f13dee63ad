import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..network import Network
from ..telephone import FULL_SCALE, Floats, Pcm

log = logging.getLogger(__name__)

BATCH_BUCKETS = (4, 16, 64, 256)


class Graph(NamedTuple):
    """One captured pass, with the buffers that it reads and writes."""

    graph: torch.cuda.CUDAGraph
    windows: Tensor
    logits: Tensor


class CudaEngine:
    """Replays one CUDA graph per window length and batch bucket, front end included."""

    def __init__(self, network: Network, device: torch.device, *, reduced: bool) -> None:
        torch.backends.cudnn.benchmark = True
        self.device = str(device)
        # fp16 runs as fast as bf16 on tensor cores, and is eight times closer to fp32.
        self.precision = "fp16" if reduced else "fp32"
        self.largest_batch = BATCH_BUCKETS[-1]
        network.prepare_to_serve(device, torch.float16 if reduced else torch.float32)
        self._network = network
        self._copies = torch.cuda.Stream(device)
        self._graphs: dict[tuple[int, int], Graph] = {}

    def score(self, windows: Pcm) -> Floats:
        while True:
            try:
                return self._score(windows)
            except torch.OutOfMemoryError:
                if self.largest_batch == 1:
                    raise
            self._graphs.clear()
            torch.cuda.empty_cache()
            self.largest_batch //= 2
            log.warning("The GPU ran out of memory; batches now hold at most %d windows", self.largest_batch)

    def warm_up(self, lengths: Iterable[int]) -> None:
        # Largest first, so that the smaller graphs fit in the memory that it reserves.
        for length in sorted(lengths, reverse=True):
            for size in reversed(BATCH_BUCKETS):
                self.score(np.zeros((size, length), np.int16))

    @torch.inference_mode()
    def _score(self, windows: Pcm) -> Floats:
        with torch.cuda.device(self.device):
            batches = torch.from_numpy(windows).split(self.largest_batch)
            return torch.cat([self._run(self._upload(batch)) for batch in batches]).cpu().numpy()

    def _upload(self, batch: Tensor) -> Tensor:
        """Copy on a stream of its own, while the previous batch is still being scored."""
        with torch.cuda.stream(self._copies):
            uploaded = batch.pin_memory().to(self.device, non_blocking=True)
        torch.cuda.current_stream().wait_stream(self._copies)
        uploaded.record_stream(torch.cuda.current_stream())
        return uploaded

    def _run(self, batch: Tensor) -> Tensor:
        if not self._network.graphable:
            return self._forward(batch)
        size, length = batch.shape
        shape = (min(self.largest_batch, *(bucket for bucket in BATCH_BUCKETS if bucket >= size)), length)
        if shape not in self._graphs:
            self._graphs[shape] = self._capture(shape)
        graph, windows, logits = self._graphs[shape]
        windows[:size] = batch
        graph.replay()
        return logits[:size].clone()

    def _capture(self, shape: tuple[int, int]) -> Graph:
        windows = torch.zeros(shape, dtype=torch.int16, device=self.device)
        self._forward(windows)  # cuDNN and cuFFT make their plans, which they cannot do under capture
        pool = next((other.graph.pool() for other in self._graphs.values()), None)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=pool):
            logits = self._forward(windows)
        return Graph(graph, windows, logits)

    def _forward(self, windows: Tensor) -> Tensor:
        logits: Tensor = self._network(windows / FULL_SCALE)
        return logits

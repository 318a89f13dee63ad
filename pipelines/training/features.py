"""Keeps what a frozen part of a network makes of each window, so that it is worked out once."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...models.telephone import to_floats
from ..audio.windows import Window
from ..progress import track
from .batches import same_length_batches
from .snapshots import read_tensors, write_tensors

BATCH = 16
SHARD = 256


def audio_hash(window: Window) -> str:
    return hashlib.sha256(window.samples.tobytes()).hexdigest()


class FeatureCache:
    """On disk in shards too, so that a killed run loses little."""

    def __init__(self, extract: Callable[[Tensor], Tensor], device: torch.device, folder: Path) -> None:
        self._extract = extract
        self._device = device
        self._folder = folder
        shards = sorted(folder.glob("*.safetensors"))
        self._by_audio = {key: row for shard in shards for key, row in read_tensors(shard).items()}
        self._by_window: dict[Window, Tensor] = {}

    def fill(self, windows: Sequence[Window]) -> None:
        keys = {window: audio_hash(window) for window in windows if window not in self._by_window}
        missing = [window for window, key in keys.items() if key not in self._by_audio]
        shards = list(same_length_batches(missing, SHARD))
        for shard in track(shards, "Features", len(shards)) if shards else ():
            rows = [row for batch in same_length_batches(shard, BATCH) for row in self._compute(batch)]
            computed = {keys[window]: row.clone() for window, row in zip(shard, rows, strict=True)}
            write_tensors(computed, self._folder / f"{keys[shard[0]]}.safetensors")
            self._by_audio |= computed
        self._by_window |= {window: self._by_audio[key] for window, key in keys.items()}

    def batch(self, windows: Sequence[Window]) -> Tensor:
        """Where a window's features are a sequence of frames, all are cut to the shortest, so none is padded."""
        rows = [self._by_window[window] for window in windows]
        shortest = min(row.shape[0] for row in rows)
        fitted = [row if row.shape[0] == shortest else row[:shortest] for row in rows]
        return torch.stack(fitted).to(self._device).float()

    @torch.no_grad()
    def _compute(self, windows: Sequence[Window]) -> Tensor:
        waveforms = torch.from_numpy(to_floats(np.stack([window.samples for window in windows])))
        return self._extract(waveforms.to(self._device)).cpu().contiguous()

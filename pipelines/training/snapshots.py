"""A run's state on disk, to carry on from after a kill."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from ...models.errors import InputError

Weights = dict[str, Tensor]


@dataclass
class Snapshot:
    stage: int = 0
    step: int = 0
    epochs: list[dict[str, float]] = field(default_factory=list)
    """For each one so far: its `stage`, `training` loss and, if there is any, `validation` loss."""
    tensors: dict[str, Weights] = field(default_factory=dict)
    losses: list[float] = field(default_factory=list)
    """Of the steps so far in an unfinished epoch."""

    def write(self, path: Path) -> None:
        flat = {f"{group}/{name}": tensor for group, named in self.tensors.items() for name, tensor in named.items()}
        write_tensors(
            flat, path, {"stage": self.stage, "step": self.step, "epochs": self.epochs, "losses": self.losses}
        )

    @classmethod
    def read(cls, path: Path) -> "Snapshot":
        if not path.exists():
            return cls()
        tensors = read_tensors(path)
        with safe_open(path, "pt") as file:
            snapshot = cls(**json.loads(file.metadata()["notes"]))
        for key, tensor in tensors.items():
            group, _, name = key.rpartition("/")
            snapshot.tensors.setdefault(group, {})[name] = tensor
        return snapshot


def read_tensors(path: Path) -> Weights:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise InputError(f"{path} is damaged. Delete it, and that part of the run is done again.") from error


def write_tensors(tensors: Weights, path: Path, notes: dict[str, Any] | None = None) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, partial, {"notes": json.dumps(notes)})
    partial.replace(path)

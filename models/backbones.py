"""Pretrained weights, from the Hugging Face hub or a folder."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from .errors import InputError
from .folders import file_sha256
from .spec import Backbone

BACKBONE_FILE = "model.safetensors"
PICKLED_FILE = "pytorch_model.bin"


class Fetched(NamedTuple):
    weights: dict[str, Tensor]
    pinned: Backbone
    """Names exactly these weights."""
    is_refetchable: bool
    """Whether any host could get them again to serve with: they are on the hub, and not pickled."""


def fetch_backbone(backbone: Backbone, *, allow_pickle: bool = False) -> Fetched:
    """Only a trainer allows a pickle, and only where no safetensors can be had."""
    names = (BACKBONE_FILE, PICKLED_FILE) if allow_pickle else (BACKBONE_FILE,)
    is_folder = Path(backbone.source).is_dir()
    path = _find(Path(backbone.source), names) if is_folder else _download(backbone, names)
    sha256 = file_sha256(path)
    if backbone.sha256 not in {None, sha256}:
        raise InputError(f"The weights of {backbone.source} are not the ones that this model is pinned to.")
    revision = None if is_folder else path.parent.name  # the hub's cache has a folder for each commit
    pinned = replace(backbone, revision=revision, sha256=sha256)
    return Fetched(_read(path), pinned, not is_folder and path.name == BACKBONE_FILE)


def _find(folder: Path, names: Sequence[str]) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"The folder {folder} has no pretrained weights: it needs {' or '.join(names)}.")


def _download(backbone: Backbone, names: Sequence[str]) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    first, *others = names
    try:
        return Path(hf_hub_download(backbone.source, first, revision=backbone.revision))
    except Exception as error:  # what a dropped connection raises depends on the hub client's transport
        if others and isinstance(error, EntryNotFoundError):
            return _download(backbone, others)
        raise InputError(
            f"Could not get the pretrained weights '{backbone.source}'. There is no such folder, and the download "
            f"from the Hugging Face hub failed: {' '.join(str(error).split())}"
        ) from error


def _read(path: Path) -> dict[str, Tensor]:
    try:
        # `weights_only` builds tensors and plain containers, and refuses a file that asks for any code to be run.
        weights = load_file(path) if path.name == BACKBONE_FILE else torch.load(path, "cpu", weights_only=True)
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise InputError(f"{path} is damaged, or holds something other than tensors.") from error
    if not isinstance(weights, dict):
        raise InputError(f"{path} does not hold named tensors.")
    return weights

"""Pretrained weights, from the Hugging Face hub or a folder."""

from dataclasses import replace
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from .errors import InputError
from .folders import file_sha256
from .spec import Backbone

BACKBONE_FILE = "model.safetensors"


def fetch_backbone(backbone: Backbone) -> tuple[dict[str, Tensor], Backbone]:
    """The tensors, and the backbone pinned to exactly them."""
    path = Path(backbone.source) / BACKBONE_FILE
    if not path.is_file():
        path = _download(backbone.source)
    sha256 = file_sha256(path)
    if backbone.sha256 not in {None, sha256}:
        raise InputError(f"The weights of {backbone.source} are not the ones that this model was trained on.")
    return load_file(path), replace(backbone, sha256=sha256)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, BACKBONE_FILE))
    except (OSError, ValueError) as error:
        raise InputError(f"Could not get the pretrained weights '{name}': {error}") from error

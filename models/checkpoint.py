"""A network's weights in a checkpoint folder. They are safetensors: nothing is ever unpickled."""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save

from .architectures import build_network
from .backbones import fetch_backbone
from .errors import InputError
from .folders import MANIFEST_FILE, WEIGHTS_FILE, file_sha256
from .network import Network
from .spec import Backbone, NetworkSpec

TRUNK = "trunk."


def save_weights(network: Network, folder: Path, *, with_trunk: bool = True) -> str:
    """Write the weights and return their hash. A trunk that is still its backbone can be left out.

    Matrices are stored in half precision, which halves the file. Vectors keep full precision: a variance may
    not fit in half.
    """
    tensors = {
        name: (tensor.half() if tensor.dim() > 1 and tensor.is_floating_point() else tensor).contiguous()
        for name, tensor in network.state_dict().items()
        if with_trunk or network.carries_trunk or not name.startswith(TRUNK)
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS_FILE).write_bytes(save(tensors))  # `save_file` would hide it from a daemon's own user
    return file_sha256(folder / WEIGHTS_FILE)


def load_weights(spec: NetworkSpec, folder: Path, sha256: str) -> Network:
    path = folder / WEIGHTS_FILE
    if not path.is_file() or file_sha256(path) != sha256:
        raise InputError(f"{path} is missing or is not the file that its manifest describes.")
    # A front end is always built from its settings, whatever a file holds of it.
    tensors = {name: tensor for name, tensor in load_file(path).items() if not name.startswith("frontend.")}
    network = build_network(spec)
    if spec.backbone and not any(name.startswith(TRUNK) for name in tensors):
        network.load_backbone(fetch_backbone(spec.backbone).weights)
        tensors |= network.trunk.state_dict(prefix=TRUNK)
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path} does not fit the {spec.architecture} that its manifest describes.") from error
    return network.eval()


def load_network(folder: Path) -> Network:
    """The network of a checkpoint, for hosts that only score and have none of the pipeline's libraries."""
    manifest = json.loads((folder / MANIFEST_FILE).read_bytes())
    fields: dict[str, Any] = manifest["network"]
    fields["backbone"] = fields["backbone"] and Backbone(**fields["backbone"])
    return load_weights(NetworkSpec(**fields), folder, manifest["weights_sha256"])

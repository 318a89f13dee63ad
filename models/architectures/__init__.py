"""The architectures by name. To add one, write its file and add its line."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ..errors import InputError
from ..spec import NetworkSpec

if TYPE_CHECKING:
    from ..network import Network

# Named, not imported, so that serving one architecture never loads another's libraries.
ARCHITECTURES = {
    "ulossian": "ulossian:ULossian",
    "ast": "ast:Ast",
    "wav2vec2-gru": "wav2vec2_gru:Wav2Vec2Gru",
    "fbdnn": "fbdnn:FbDnn",
    "resnet50": "images:ResNet50",
    "densenet161": "images:DenseNet161",
    "vit": "images:Vit",
}


def build_network(spec: NetworkSpec) -> "Network":
    """A network with random weights. With no options, it is the size that its paper gives."""
    if spec.architecture not in ARCHITECTURES:
        raise InputError(f"Unknown architecture '{spec.architecture}'. Choose from {', '.join(ARCHITECTURES)}.")
    architecture = resolve_name(f"{__name__}.{ARCHITECTURES[spec.architecture]}")
    try:
        network: Network = architecture(len(spec.kinds), **spec.options)
    except (TypeError, ValueError, LookupError, ArithmeticError, RuntimeError) as error:
        raise InputError(f"Wrong options for {spec.architecture}: {error}") from error
    network.kinds = spec.kinds
    return network


def count_parameters(spec: NetworkSpec) -> int:
    import torch

    with torch.device("meta"):  # shapes only: nothing is allocated or initialised
        return sum(parameter.numel() for parameter in build_network(spec).parameters())

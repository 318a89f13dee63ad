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
}


def build_network(spec: NetworkSpec) -> "Network":
    """A network with random weights. With no options, it is the size that its paper gives."""
    if spec.architecture not in ARCHITECTURES:
        raise InputError(f"Unknown architecture '{spec.architecture}'. Choose from {', '.join(ARCHITECTURES)}.")
    architecture = resolve_name(f"{__name__}.{ARCHITECTURES[spec.architecture]}")
    try:
        network: Network = architecture(len(spec.kinds), **spec.options)
    except (TypeError, ValueError) as error:
        raise InputError(f"Wrong options for {spec.architecture}: {error}") from error
    return network


def count_parameters(spec: NetworkSpec) -> int:
    return sum(parameter.numel() for parameter in build_network(spec).parameters())

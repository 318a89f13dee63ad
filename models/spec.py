"""How a manifest or a recipe describes a network."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Backbone:
    """Pretrained weights that a trunk starts from."""

    source: str
    """A hub name or a folder."""
    revision: str | None = None
    """A branch, tag or commit on the hub. The trainer turns it into the commit."""
    sha256: str | None = None
    """Pins the weights file. The trainer fills it in."""


@dataclass(frozen=True, kw_only=True)
class NetworkSpec:
    """All that is needed to build a network, front end included."""

    architecture: str
    options: dict[str, Any] = field(default_factory=dict)
    kinds: tuple[str, ...] = ("vowel", "speech")
    """The kinds of utterance, in the order of the network's outputs."""
    backbone: Backbone | None = None

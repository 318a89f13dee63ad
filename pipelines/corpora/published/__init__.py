"""Public corpora, in the layouts that their publishers gave them."""

from collections.abc import Callable
from pathlib import Path

from ..recording import Recording
from .ipvs import import_ipvs
from .mdvr_kcl import import_mdvr_kcl
from .uams import import_uams

IMPORTERS: tuple[Callable[[Path], list[Recording]], ...] = (import_ipvs, import_mdvr_kcl, import_uams)
"""Each gives nothing for a folder that is not its corpus."""

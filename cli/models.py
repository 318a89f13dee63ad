import json
from typing import Any

import typer

from .options import Json


def models(as_json: Json = False) -> None:
    """List the architectures, at their papers' sizes, and the bundled checkpoints."""
    from rich.console import Console
    from rich.table import Table

    rows = _describe()
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    table = Table("Name", "Type", "Architecture", "Parameters", box=None)
    for row in rows:
        table.add_row(row["name"], row["type"], row["architecture"], f"{row['parameters']:,}")
    Console().print(table)


def _describe() -> list[dict[str, Any]]:
    from ..models.architectures import ARCHITECTURES, count_parameters
    from ..models.folders import bundled_checkpoints
    from ..models.spec import NetworkSpec
    from ..pipelines.screening.manifest import Manifest

    # The papers' networks have one output.
    specs = {name: NetworkSpec(architecture=name, kinds=("speech",)) for name in ARCHITECTURES}
    bundled = {name: Manifest.read(folder) for name, folder in bundled_checkpoints().items()}
    specs |= {name: manifest.network for name, manifest in bundled.items() if name not in specs}
    types = {"architecture": list(ARCHITECTURES), "checkpoint": list(bundled)}
    return [
        {
            "name": name,
            "type": ", ".join(word for word, names in types.items() if name in names),
            "architecture": spec.architecture,
            "parameters": count_parameters(spec),
            "model_id": bundled[name].model_id if name in bundled else None,
        }
        for name, spec in specs.items()
    ]

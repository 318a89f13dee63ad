"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[str, typer.Option(help="A bundled model's name, or a checkpoint folder.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Channel = Annotated[
    int | None, typer.Option(min=1, help="The patient's channel, where channels differ. 1 is the left.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Data = Annotated[
    list[Path] | None,
    typer.Option(metavar="MANIFEST...", help="Manifests (CSV or xlsx), or the folders of published corpora."),
]
# An option takes one value, so what follows the first in `--data A B C` arrives as arguments.
MoreData = Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="MORE_DATA")]
Prevalence = Annotated[float, typer.Option(help="The share of callers with Parkinson's, for alerts per 1,000 calls.")]
Background = Annotated[
    Path | None, typer.Option(help="A folder of noise and music, to check that none of it gets an outcome.")
]
Config = Annotated[Path | None, typer.Option(help="The daemon's settings, in TOML.", envvar="VOXSCREEN_CONFIG")]
DataDir = Annotated[Path | None, typer.Option(help="The daemon's data folder. voxscreen-data by default.")]

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..models.errors import InputError
from ..models.folders import bundled_checkpoints
from .evaluate import read_data, report_options
from .options import Background, Data, Device, MoreData, Prevalence


def train(
    recipe: Annotated[str, typer.Argument(help="An architecture's name, `default`, or a recipe file.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the checkpoint.")],
    data: Data = None,
    more_data: MoreData = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in stages.0.epochs=5."),
    ] = None,
    work: Annotated[
        Path | None, typer.Option(file_okay=False, help="Where progress and features are kept. OUT/work by default.")
    ] = None,
    prevalence: Prevalence = 0.01,
    background: Background = None,
    retrain: Annotated[
        bool, typer.Option(help="For the report, train again without each corpus, and twice on shuffled labels.")
    ] = True,
    device: Device = "auto",
) -> None:
    """Train and calibrate a checkpoint by speaker, with its report and card. Run it again to carry on after a kill."""
    from ..pipelines.training.recipe import read_recipe

    if not data:
        raise InputError("Say what to train on with --data.")
    settings, recordings = read_recipe(recipe, overrides or ()), read_data([*data, *(more_data or ())])

    from ..pipelines.evaluation.documents import REPORT_FILE
    from ..pipelines.training import run

    run.train(
        settings, recordings, out, work or out / "work", device, report_options(prevalence, background, retrain=retrain)
    )
    # A bare `default` or `ast` would also name a bundled model.
    folder = shlex.quote(f"./{out}" if str(out) in bundled_checkpoints() else str(out))
    typer.echo(f"Wrote {out}. Read {out / REPORT_FILE}, then serve it with: voxscreen serve --model {folder}")

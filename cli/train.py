from pathlib import Path
from typing import Annotated

import typer

from ..models.errors import InputError
from .evaluate import Background, Prevalence, report_options
from .options import Data, Device, MoreData


def train(
    recipe: Annotated[str, typer.Argument(help="An architecture's name, `default`, or a recipe file.")],
    out: Annotated[Path, typer.Option(help="The folder for the checkpoint.")],
    data: Data = None,
    more_data: MoreData = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in stages.0.epochs=5."),
    ] = None,
    work: Annotated[
        Path | None, typer.Option(help="Where progress and features are kept. OUT/work by default.")
    ] = None,
    prevalence: Prevalence = 0.01,
    background: Background = None,
    retrain: Annotated[
        bool, typer.Option(help="For the report, train again without each corpus, and twice on shuffled labels.")
    ] = True,
    device: Device = "auto",
) -> None:
    """Train and calibrate a checkpoint by speaker, with its report and card. Run it again to carry on after a kill."""
    from ..pipelines.corpora.manifests import read_corpora
    from ..pipelines.training.recipe import read_recipe

    if not data:
        raise InputError("Say what to train on with --data.")
    settings, recordings = read_recipe(recipe, overrides or ()), read_corpora([*data, *(more_data or ())])

    from ..pipelines.evaluation.documents import REPORT_FILE
    from ..pipelines.training import run

    run.train(
        settings, recordings, out, work or out / "work", device, report_options(prevalence, background, retrain=retrain)
    )
    typer.echo(f"Wrote {out}. Read {out / REPORT_FILE}, then serve it with: voxscreen serve --model {out}")

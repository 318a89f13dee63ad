import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import Json

if TYPE_CHECKING:
    from ..pipelines.evaluation.intervals import Figure


def evaluate(
    predictions: Annotated[Path, typer.Option(metavar="CSV", help="Judge a table of speaker, label and score.")],
    threshold: Annotated[float, typer.Option(help="A prediction at or above this is flagged.")] = 0.5,
    as_json: Json = False,
) -> None:
    """Measure how well scores tell patients from controls, with 95% intervals by speaker."""
    from ..pipelines.evaluation.predictions import evaluate_predictions

    metrics = evaluate_predictions(predictions, threshold)
    if as_json:
        typer.echo(
            json.dumps(
                {name: figure.model_dump(include={"value", "low", "high"}) for name, figure in metrics.items()},
                indent=1,
            )
        )
    else:
        _show(metrics)


def _show(metrics: Mapping[str, "Figure"]) -> None:
    from ..pipelines.evaluation.metrics import NAMES

    for name, figure in metrics.items():
        typer.echo(f"{NAMES[name]:40}{figure.text('.4f')}")

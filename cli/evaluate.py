import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import InputError
from .options import Background, Data, Device, Json, MoreData, Prevalence

if TYPE_CHECKING:
    from ..pipelines.corpora.recording import Recording
    from ..pipelines.evaluation.intervals import Figure
    from ..pipelines.evaluation.study import Options

THRESHOLD = 0.5
REPORT_FOLDER = Path("report")


def evaluate(
    model: Annotated[str | None, typer.Option(help="A bundled model's name, or a checkpoint folder.")] = None,
    data: Data = None,
    more_data: MoreData = None,
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help=f"The folder for the report: ./{REPORT_FOLDER}, or none with --json."),
    ] = None,
    prevalence: Prevalence = 0.01,
    background: Background = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Judge a table of speaker, label and score instead of a model.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help=f"A prediction at or above this is flagged. {THRESHOLD} by default.")
    ] = None,
    as_json: Json = False,
    device: Device = "auto",
) -> None:
    """Measure a model on labelled recordings, or a table of predictions, with 95% intervals by speaker."""
    if predictions:
        if model or data or more_data or out or background:
            raise InputError("--predictions goes only with --threshold and --json.")
        from ..pipelines.evaluation.predictions import evaluate_predictions

        metrics = evaluate_predictions(predictions, THRESHOLD if threshold is None else threshold)
    elif not data:
        raise InputError("Say what to evaluate, with --data or with --predictions.")
    elif threshold is not None:
        raise InputError("--threshold is for --predictions. A model is judged at its own calibrated threshold.")
    else:
        options, folder = report_options(prevalence, background), out or (None if as_json else REPORT_FOLDER)
        metrics = _evaluate_model(model or "default", [*data, *(more_data or ())], folder, options, device)
    _show(metrics, as_json=as_json)


def report_options(prevalence: float, background: Path | None, *, retrain: bool = False) -> "Options":
    from ..pipelines.evaluation.sounds import read_background
    from ..pipelines.evaluation.study import Options

    return Options(prevalence=prevalence, background=read_background(background) if background else {}, retrain=retrain)


def read_data(sources: list[Path]) -> list["Recording"]:
    """Say what was read, so that a column or a sheet that was missed is seen before a long run."""
    from ..pipelines.corpora.manifests import read_corpora

    recordings = read_corpora(sources)
    groups = {
        "Patients": [each for each in recordings if each.is_patient],
        "Controls": [each for each in recordings if not each.is_patient],
        "With an age": [each for each in recordings if each.age],
        "With a sex": [each for each in recordings if each.sex],
    }
    counts = " ".join(f"{name}: {len({each.speaker for each in group})}." for name, group in groups.items())
    typer.echo(f"Recordings listed: {len(recordings)}. {counts}", err=True)
    return recordings


def _evaluate_model(
    model: str, sources: list[Path], out: Path | None, options: "Options", device: str
) -> dict[str, "Figure"]:
    from ..pipelines.evaluation.documents import CARD_FILE, REPORT_FILE, write_report
    from ..pipelines.evaluation.report import make_report, pooled_cases
    from ..pipelines.evaluation.studies import study_checkpoint

    if out and (out / CARD_FILE).exists():
        raise InputError(f"{out} holds a checkpoint's held-out report, which would be lost. Choose another --out.")
    study = study_checkpoint(model, read_data(sources), device)
    for warning in study.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    pooled = pooled_cases(study)
    typer.echo(f"The metrics are of {len(pooled.assessed)} calls with an outcome, of {len(study.cases)}.", err=True)
    if out:
        write_report(make_report(study, options), out)
        typer.echo(f"Wrote {out / REPORT_FILE}. Read its confound audit before believing the metrics.", err=True)
    return pooled.metrics


def _show(metrics: Mapping[str, "Figure"], *, as_json: bool) -> None:
    from ..pipelines.evaluation.metrics import NAMES, plain_metrics

    if as_json:
        typer.echo(json.dumps(plain_metrics(metrics), indent=1))
    else:
        typer.echo("\n".join(f"{NAMES[name]:40}{figure.text('.4f')}" for name, figure in metrics.items()))

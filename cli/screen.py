import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .options import Channel, Device, Json, Model

if TYPE_CHECKING:
    from ..pipelines.screening.results import Result


def screen(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Recordings, or folders of them.")],
    model: Model = "default",
    as_json: Json = False,
    channel: Channel = None,
    rule: Annotated[
        Literal["running", "mean", "max", "vote"], typer.Option(help="How a call's windows are combined.")
    ] = "running",
    device: Device = "auto",
) -> None:
    """Screen recordings, one call a file. A broken file is reported and passed over; the exit status is then 1."""
    from ..models.errors import InputError
    from ..pipelines.progress import track
    from ..pipelines.screening.files import find_recordings, screen_files
    from ..pipelines.screening.model import open_model

    files, failures = find_recordings(paths), 0
    outcomes = screen_files(files, open_model(model, device), channel, rule)
    for path, outcome in track(outcomes, "Screening", len(files)) if len(files) > 1 else outcomes:
        if isinstance(outcome, InputError):
            failures += 1
            typer.echo(f"Error: {typer.format_filename(path)}: {outcome}", err=True)
        elif as_json:
            typer.echo(json.dumps({"source": str(path)} | outcome.model_dump(mode="json")))
        else:
            typer.echo(f"{typer.format_filename(path)}: {_in_words(outcome)}")
    raise typer.Exit(1 if failures else 0)


def _in_words(result: "Result") -> str:
    if result.reason:
        return f"not assessable ({result.reason.replace('_', ' ')})"
    figures = f"score {result.score:.2f}, threshold {result.threshold:.2f}, {result.voice_seconds:.1f} s of voice"
    return f"{result.outcome.replace('_', ' ')} ({figures})"

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .options import Channel, Device, Json, Model

if TYPE_CHECKING:
    from ..pipelines.screening.files import Screened
    from ..pipelines.screening.results import Result

ERASE_LINE = "\r\x1b[2K"
NOT_READ = "not read"


def screen(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", hidden=True)],
    model: Model = "default",
    as_json: Json = False,
    channel: Channel = None,
    rule: Annotated[
        Literal["running", "mean", "max", "vote"], typer.Option(help="How a call's windows are combined.")
    ] = "running",
    calibration: Annotated[
        Path | None, typer.Option(dir_okay=False, help="A site's calibration, from `calibrate`.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Screen recordings, one call a file.

    Each PATH is a recording, or a folder of them. A broken file is reported and passed over; the exit status is then 1.
    """
    from ..pipelines.screening.files import find_recordings, screen_files
    from ..pipelines.screening.model import open_model

    files = find_recordings(paths)
    screened = screen_files(files, open_model(model, device, calibration=calibration), channel, rule)
    outcomes: Counter[str] = Counter()
    for file in _with_progress(screened, len(files)) if len(files) > 1 else screened:
        _report(file, as_json=as_json)
        outcomes[file.result.outcome.replace("_", " ") if file.result else NOT_READ] += 1
    if len(files) > 1:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        typer.echo(f"{len(files)} files: {counts}", err=True)
    raise typer.Exit(1 if outcomes[NOT_READ] else 0)


def _with_progress(screened: Iterable["Screened"], total: int) -> Iterator["Screened"]:
    """Draw a bar only between files, and erase it before each, so that it never shares a line with a result."""
    with typer.progressbar(screened, total, "Screening", show_pos=True, file=sys.stderr) as bar:
        for file in bar:
            if sys.stderr.isatty():
                typer.echo(ERASE_LINE, nl=False, err=True)
            yield file


def _report(file: "Screened", *, as_json: bool) -> None:
    name = typer.format_filename(file.path)
    if file.problem:
        typer.echo(f"{'Warning' if file.result else 'Error'}: {name}: {file.problem}", err=True)
    if file.result and as_json:
        typer.echo(json.dumps({"source": str(file.path)} | file.result.model_dump(mode="json")))
    elif file.result:
        typer.echo(f"{name}: {_in_words(file.result)}")


def _in_words(result: "Result") -> str:
    if result.reason:
        return f"not assessable ({result.reason.replace('_', ' ')})"
    figures = f"score {result.score:.2f}, threshold {result.threshold:.2f}, {result.voice_seconds:.1f} s of voice"
    return f"{result.outcome.replace('_', ' ')} ({figures})"

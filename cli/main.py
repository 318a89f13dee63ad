"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import os
from collections.abc import Callable
from typing import Annotated

import typer

from .calibrate import calibrate
from .call import call
from .check_config import check_config
from .errors import showing_errors
from .evaluate import evaluate
from .models import models
from .screen import screen
from .serve import serve
from .tokens import tokens
from .train import train

# NumPy's arrays here are small: its BLAS threads would only spin against torch's.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# And torch's would spin between batches, on the core that is cutting the next one.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

app = typer.Typer(
    help="Screens voices for signs of Parkinson's disease. A research aid: not a diagnosis, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    # Rich help lists a type beside every flag, as if it took a value.
    rich_markup_mode=None,
    # A traceback's locals could hold a patient's id.
    pretty_exceptions_enable=False,
)


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False) -> None:
    if version:
        from importlib import metadata

        typer.echo(f"voxscreen {metadata.version('voxscreen')}")
        raise typer.Exit


COMMANDS: list[Callable[..., None]] = [serve, screen, call, train, evaluate, calibrate, models, check_config]
for command in COMMANDS:
    # Left to itself, the list of commands cuts a summary off at the end of its line.
    app.command(short_help=f"{(command.__doc__ or '').partition('.')[0]}.")(showing_errors(command))
app.add_typer(tokens, name="tokens")

"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import os
from collections.abc import Callable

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
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

app = typer.Typer(
    help="Screens voices for signs of Parkinson's disease. A research aid: not a diagnosis, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback's locals could hold a patient's id.
    pretty_exceptions_enable=False,
)

COMMANDS: list[Callable[..., None]] = [serve, screen, call, train, evaluate, calibrate, models, check_config]
for command in COMMANDS:
    app.command()(showing_errors(command))
app.add_typer(tokens, name="tokens")

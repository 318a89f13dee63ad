from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import typer

from ..models.errors import InputError

Arguments = ParamSpec("Arguments")


def showing_errors(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Report what the user can put right as one line, not as a traceback."""

    @wraps(command)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            command(*args, **kwargs)
        except (InputError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(1) from error

    return run

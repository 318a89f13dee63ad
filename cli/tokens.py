"""Named tokens, straight in the store, so that the commands work whether or not the daemon is running."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ..models.errors import InputError
from .errors import showing_errors
from .options import Config, DataDir
from .settings import read_settings

if TYPE_CHECKING:
    from sqlalchemy import Connection

Answer = TypeVar("Answer")
Name = Annotated[str, typer.Argument(help="The person or system that holds it, as the audit log will call them.")]

tokens = typer.Typer(help="Make, list and revoke named tokens.", no_args_is_help=True)


@tokens.command()
@showing_errors
def add(
    name: Name,
    role: Annotated[str, typer.Option(help="ingest (places calls, reads no results), clinician or admin.")],
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Make a token and print it. It cannot be shown again."""
    from pydantic import ValidationError

    from ..config.problems import explain
    from ..daemon.store.tokens import COMMAND_LINE, Holder, issue

    try:
        holder = Holder.model_validate({"name": name, "role": role})
    except ValidationError as error:
        raise InputError(explain(error)) from error
    typer.echo(_in_store(config, data_dir, lambda link: issue(link, COMMAND_LINE, holder)).token)


@tokens.command("list")
@showing_errors
def list_tokens(config: Config = None, data_dir: DataDir = None) -> None:
    """Print each token's role, date and name."""
    from ..daemon.store.tokens import listed

    for token in _in_store(config, data_dir, listed).tokens:
        typer.echo(f"{token.role:<10} {token.created_at:%Y-%m-%d} {token.name}")


@tokens.command()
@showing_errors
def revoke(name: Name, config: Config = None, data_dir: DataDir = None) -> None:
    """Revoke a token, on every node at once."""
    from ..daemon.store import tokens as stored

    if not _in_store(config, data_dir, lambda link: stored.revoke(link, stored.COMMAND_LINE, name)):
        raise InputError("No token has that name.")


def _in_store(config: Path | None, data_dir: Path | None, work: Callable[["Connection"], Answer]) -> Answer:
    import asyncio

    from ..daemon.data_folder import DataFolder
    from ..daemon.store.database import Database, StoreUnavailableError

    settings = read_settings(config, data_dir=data_dir)
    with closing(Database(DataFolder(settings).existing_database_url)) as database:
        try:
            asyncio.run(database.migrate())
            return asyncio.run(database.write(work))
        except StoreUnavailableError as error:
            raise InputError(f"The store is unavailable: {error}") from error

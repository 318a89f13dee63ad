"""The daemon's private folder: its store, its secrets and its site calibrations."""

import fcntl
import os
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile

from pydantic import SecretStr
from sqlalchemy import URL

from ..config.settings import Settings
from ..models.errors import InputError

TOKEN_FILE = "admin-token"  # noqa: S105
STORE_FILE = "voxscreen.db"


class DataFolder:
    """What the settings leave out is made at first start, and kept here."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.path = settings.data_dir

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        with (self.path / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"Another daemon is using {self.path}.") from None
            yield

    @cached_property
    def admin_token(self) -> str:
        return self._secret(self._settings.token, TOKEN_FILE)

    @cached_property
    def pseudonym_key(self) -> str:
        return self._secret(self._settings.pseudonym_key, "pseudonym-key")

    @cached_property
    def subscriber_password(self) -> str:
        return self._secret(None, "mqtt-subscriber-password")

    @cached_property
    def node(self) -> str:
        return self._settings.node or self._kept("node", lambda: f"{socket.gethostname()[:40]}-{secrets.token_hex(3)}")

    @property
    def database_url(self) -> str | URL:
        url = self._settings.database_url
        return url.get_secret_value() if url else URL.create("sqlite", database=str(self.path / STORE_FILE))

    @property
    def existing_database_url(self) -> str | URL:
        """For commands that work on a daemon's store, and must not make an empty one in the wrong place."""
        if not self._settings.database_url and not (self.path / STORE_FILE).exists():
            raise InputError(f"There is no store in {self.path}. Start the daemon once, or give its --data-dir.")
        return self.database_url

    def calibration_path(self, model_id: str) -> Path:
        return self.path / "calibrations" / f"{model_id}.json"

    def _secret(self, configured: SecretStr | None, name: str) -> str:
        return configured.get_secret_value() if configured else self._kept(name, lambda: secrets.token_hex(24))

    def _kept(self, name: str, make: Callable[[], str]) -> str:
        path = self.path / name
        if not path.exists():
            write_private(path, make() + "\n")
        if value := path.read_text(encoding="utf-8").strip():
            return value
        raise InputError(f"{path} is empty. Restore it, or remove it to have a new one made.")


def write_private(path: Path, text: str) -> None:
    """The file appears whole or not at all, readable by its owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
    # A store that outlived its new pseudonym key in a power cut could never be opened.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)

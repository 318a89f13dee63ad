"""Gathers settings. Options beat variables, which beat secret files, which beat the TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NestedSecretsSettingsSource,
    PydanticBaseSettingsSource,
    SettingsError,
)

from .problems import explain
from .settings import Settings

PREFIX = "VOXSCREEN_"
# These say where settings or test data are, and are not settings themselves.
POINTERS = {"config", "corpora", "secrets_dir"}


def load_settings(path: Path | None = None, **options: Any) -> Settings:  # noqa: ANN401
    """Raises ValueError, naming the wrong key. Options that are None are not given."""
    try:
        from_file = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except ValueError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from error
    except OSError as error:
        raise ValueError(f"Cannot read the settings file {path}: {error.strerror}.") from error

    class Gathered(Settings):
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,  # noqa: ARG003
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            secrets = NestedSecretsSettingsSource(
                file_secret_settings, secrets_dir=_secrets_folder(), secrets_prefix=""
            )
            return init_settings, env_settings, secrets, InitSettingsSource(settings_cls, from_file)

    try:
        gathered = Gathered(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise ValueError(f"Wrong settings: {explain(error)}") from None
    except SettingsError as error:
        raise ValueError(f"Wrong settings: {error}") from None
    return Settings.model_construct(**dict(gathered))  # a local class could not be sent to workers


def unknown_names() -> list[str]:
    """Variables and secret files that match no setting. Loading passes over them, since others may have set them."""
    folder = _secrets_folder()
    files = [path for path in Path(folder).iterdir() if not path.name.startswith(".")] if folder else []
    keys = {name: name[len(PREFIX) :] for name in os.environ if name.upper().startswith(PREFIX)}
    keys |= {str(path): path.name for path in files}
    known = Settings.model_fields.keys() | POINTERS
    return sorted(name for name, key in keys.items() if key.lower().partition("__")[0] not in known)


def _secrets_folder() -> str | None:
    folder = os.environ.get(f"{PREFIX}SECRETS_DIR") or None
    if folder and not Path(folder).expanduser().is_dir():
        raise ValueError(f"{PREFIX}SECRETS_DIR names {folder}, which is not a folder.")
    return folder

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


def load_settings(path: Path | None = None, **options: Any) -> Settings:  # noqa: ANN401
    """Raises ValueError, naming the wrong key. Options that are None are not given."""
    try:
        from_file = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except ValueError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from error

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
            folder = os.environ.get("VOXSCREEN_SECRETS_DIR") or None
            secrets = NestedSecretsSettingsSource(
                file_secret_settings, secrets_dir=folder, secrets_dir_missing="error", secrets_prefix=""
            )
            return init_settings, env_settings, secrets, InitSettingsSource(settings_cls, from_file)

    try:
        gathered = Gathered(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise ValueError(f"Wrong settings: {explain(error)}") from None
    except SettingsError as error:
        raise ValueError(f"Wrong settings: {error}") from None
    return Settings.model_construct(**dict(gathered))  # a local class could not be sent to workers

from pathlib import Path
from typing import TYPE_CHECKING

from ..models.errors import InputError

if TYPE_CHECKING:
    from ..config.settings import Settings


def read_settings(config: Path | None, **options: object) -> "Settings":
    from ..config.loading import load_settings

    try:
        return load_settings(config, **options)
    except ValueError as error:
        raise InputError(str(error)) from error

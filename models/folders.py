"""Finding checkpoint folders, without loading torch."""

import hashlib
from pathlib import Path

from .errors import InputError

MANIFEST_FILE = "manifest.json"
WEIGHTS_FILE = "weights.safetensors"


def bundled_checkpoints() -> dict[str, Path]:
    manifests = sorted((Path(__file__).parent / "bundled").glob(f"*/{MANIFEST_FILE}"))
    return {manifest.parent.name: manifest.parent for manifest in manifests}


def find_checkpoint(name_or_folder: str | Path) -> Path:
    bundled = bundled_checkpoints()
    folder = bundled.get(str(name_or_folder), Path(name_or_folder))
    if not (folder / MANIFEST_FILE).is_file():
        raise InputError(
            f"'{name_or_folder}' is neither a bundled model ({', '.join(bundled)}) nor a folder with a {MANIFEST_FILE}."
        )
    local = Path(name_or_folder)
    if (local / MANIFEST_FILE).is_file() and not local.samefile(folder):
        raise InputError(
            f"'{local}' is both a bundled model and a checkpoint folder here. Write ./{local} for the folder, "
            "or run from elsewhere for the bundled model."
        )
    return folder


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

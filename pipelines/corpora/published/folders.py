from pathlib import Path

from ..tables import simplify


def children(folder: Path) -> list[Path]:
    """In order, and without the hidden files that macOS leaves in archives."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def child(folder: Path, name: str) -> Path | None:
    """Copies of a corpus differ in letter case, spaces and apostrophes."""
    return next((path for path in children(folder) if simplify(path.name) == simplify(name)), None)


def wavs_under(folder: Path, *names: str) -> list[Path]:
    """The WAV files at any depth in `folder / names`, if there is such a folder."""
    if not folder.is_dir():
        return [folder] if not names and folder.suffix.lower() == ".wav" else []
    if names:
        inner = child(folder, names[0])
        return wavs_under(inner, *names[1:]) if inner else []
    return [wav for path in children(folder) for wav in wavs_under(path)]

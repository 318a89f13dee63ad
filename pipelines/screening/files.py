"""Screening many saved recordings, one call a file."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ...models.errors import InputError
from ..audio.cutter import Cut, cut_recording
from ..audio.files import SUFFIXES, read_recording
from ..audio.settings import Segmentation
from .baseline import Rule
from .model import Model
from .offline import screen_calls
from .results import Result

# Short files are scored together, so that their windows fill batches.
CUTS_A_ROUND = 256


@dataclass(frozen=True, slots=True)
class Screened:
    path: Path
    result: Result | None
    problem: str | None
    """Why there is no result, or why the result is of only part of the file."""


@dataclass(frozen=True, slots=True)
class _Read:
    path: Path
    cuts: list[Cut] | None
    problem: str | None


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """Files as they are given, and the recordings anywhere under folders."""
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
        elif inside := sorted(_recordings_under(path)):
            found += inside
        else:
            raise InputError(f"There are no recordings in {path}.")
    return found


def _recordings_under(folder: Path) -> Iterator[Path]:
    # A folder that cannot be listed is given as if it were a recording, so that it is reported and not just missed.
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES)
    yield from (Path(error.filename) for error in unreadable)


def screen_files(
    paths: Iterable[Path], model: Model, channel: int | None = None, rule: Rule = "running"
) -> Iterator[Screened]:
    """Every file, in the order given."""
    for files in _read_ahead(_rounds(_read(path, channel, model.manifest.segmentation) for path in paths)):
        calls = [file.cuts for file in files if file.cuts is not None]
        screenings = iter(screen_calls(model.manifest, model.engine, calls, rule))
        for file in files:
            result = None if file.cuts is None else next(screenings).result(_call_id(file.path))
            yield Screened(file.path, result, file.problem)


def _read(path: Path, channel: int | None, segmentation: Segmentation) -> _Read:
    warnings: list[str] = []
    try:
        samples = read_recording(path, channel, warnings.append)
    except InputError as error:
        return _Read(path, None, str(error))
    return _Read(path, cut_recording(samples, segmentation), "; ".join(warnings) or None)


def _rounds(files: Iterable[_Read]) -> Iterator[list[_Read]]:
    waiting, cuts = [], 0
    for file in files:
        waiting.append(file)
        cuts += len(file.cuts or ()) + 1
        if cuts >= CUTS_A_ROUND:
            yield waiting
            waiting, cuts = [], 0
    yield waiting


def _read_ahead(rounds: Iterator[list[_Read]]) -> Iterator[list[_Read]]:
    """Cut the next round on another core while this one is scored."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, rounds, None)
        while files := coming.result():
            coming = reader.submit(next, rounds, None)
            yield files


def _call_id(path: Path) -> str:
    """The file's name without its folders, which may be patients' names. Bytes that are not text are replaced."""
    return os.fsencode(path.name).decode(errors="replace")

"""Screening many saved recordings, one call a file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ...models.errors import InputError
from ..audio.cutter import Cut, cut_recording
from ..audio.files import SUFFIXES, read_recording
from .baseline import Rule
from .model import Model
from .offline import screen_calls
from .results import Result

# Short files are scored together, so that their windows fill batches.
CUTS_A_ROUND = 256


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """Files as they are given, and the recordings anywhere under folders."""
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
        elif inside := sorted(filter(_is_recording, path.rglob("*"))):
            found += inside
        else:
            raise InputError(f"There are no recordings in {path}.")
    return found


def _is_recording(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir()


def screen_files(
    paths: Sequence[Path], model: Model, channel: int | None = None, rule: Rule = "running"
) -> Iterator[tuple[Path, Result | InputError]]:
    """Each file's result, or why it has none, in the order given."""
    waiting: list[tuple[Path, list[Cut] | InputError]] = []
    cuts_waiting = 0
    for index, path in enumerate(paths, 1):
        try:
            cuts = cut_recording(read_recording(path, channel), model.manifest.segmentation)
            waiting.append((path, cuts))
            cuts_waiting += len(cuts) + 1
        except InputError as error:
            waiting.append((path, error))
        if cuts_waiting >= CUTS_A_ROUND or index == len(paths):
            calls = [cuts for _, cuts in waiting if not isinstance(cuts, InputError)]
            screenings = iter(screen_calls(model.manifest, model.engine, calls, rule))
            for source, outcome in waiting:
                yield (
                    source,
                    outcome if isinstance(outcome, InputError) else next(screenings).result(source.name),
                )
            waiting, cuts_waiting = [], 0

"""Lists of labelled recordings: manifests, and the folders of corpora as they are published."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from ...models.errors import InputError
from . import columns
from .labels import Label, read_label
from .published import IMPORTERS
from .published.folders import children
from .recording import Recording
from .speakers import identify_speakers
from .tables import Row, read_table

REQUIRED_COLUMNS = ("path", "speaker", "label")
OPTIONAL_COLUMNS = ("task", "age", "sex", "gender", "diagnosis", "corpus", "channel", "source_rate")
MANIFEST_NAMES = ("manifest.csv", "manifest.tsv", "manifest.xlsx")
# Archives unpack into a folder or two of their own.
DEEPEST_CORPUS = 3


def read_corpora(sources: Iterable[Path]) -> list[Recording]:
    """Each source is a manifest, or a folder that holds manifests or published corpora."""
    return identify_speakers([recording for source in sources for recording in _read_source(source)])


def _read_source(source: Path) -> list[Recording]:
    try:
        recordings = _search(source, DEEPEST_CORPUS) if source.is_dir() else _read_manifest(source)
    except OSError as error:
        # The cause's own text has the whole path, which may hold a patient's name.
        raise InputError(f"Something in {source} cannot be read ({error.strerror}).") from None
    if not recordings:
        raise InputError(f"{source} holds no manifest.csv or manifest.xlsx, nor IPVS, UAMS or MDVR-KCL as published.")
    return recordings


def _search(folder: Path, depth: int) -> list[Recording]:
    inside = children(folder)
    manifests = [path for path in inside if path.name.lower() in MANIFEST_NAMES]
    if len(manifests) > 1:
        raise InputError(f"{folder} holds both {manifests[0].name} and {manifests[1].name}. Name the one to use.")
    if manifests:
        return _read_manifest(manifests[0])
    if published := [recording for importer in IMPORTERS for recording in importer(folder)]:
        return published
    return [recording for path in inside if depth and path.is_dir() for recording in _search(path, depth - 1)]


def _read_manifest(path: Path) -> list[Recording]:
    # Not `resolve`: a linked folder goes by the name that the user gave it.
    folder_name = Path(os.path.normpath(path.absolute())).parent.name
    corpora: dict[str, str] = {}
    recordings = []
    for row in read_table(path, REQUIRED_COLUMNS, OPTIONAL_COLUMNS):
        corpus = row.cells["corpus"] or folder_name
        recordings.append(_read_row(row, corpora.setdefault(corpus.casefold(), corpus)))
    return recordings


def _read_row(row: Row, corpus: str) -> Recording:
    label = read_label(row)
    return Recording(
        path=_find_file(row),
        place=row.place,
        corpus=corpus,
        speaker=row.text("speaker"),
        is_patient=label is Label.PD,
        diagnosis=columns.read_diagnosis(row, label),
        task=columns.read_task(row),
        age=columns.read_age(row),
        sex=columns.read_sex(row, "sex" if row.has("sex") else "gender"),
        source_rate=columns.read_source_rate(row),
        channel=columns.read_channel(row),
    )


def _find_file(row: Row) -> Path:
    path = row.path.parent
    try:
        for name in Path(row.text("path").replace("\\", "/")).parts:
            path = _find_entry(path, name)
        if path.is_file():
            return path
    except OSError as error:
        raise row.error("path", f"cannot be read ({error.strerror})") from None
    raise row.error("path", "is not a file. Paths start from the manifest's folder")


def _find_entry(folder: Path, name: str) -> Path:
    """Windows and macOS ignore letter case and how accents are composed, so manifests made there may too."""
    if (folder / name).exists() or not folder.is_dir():
        return folder / name
    alike = [path for path in folder.iterdir() if _loosely(path.name) == _loosely(name)]
    return alike[0] if len(alike) == 1 else folder / name


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()

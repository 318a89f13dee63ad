"""Prior, Iyer and others, "Voice Samples for Patients with Parkinson's Disease and Healthy Controls"."""

import logging
from pathlib import Path

from ..columns import read_age, read_sex
from ..recording import Recording
from ..tables import Row, read_table
from .folders import child, wavs_under

log = logging.getLogger(__name__)

DEMOGRAPHICS = "Demographics_age_sex.xlsx"


def import_uams(folder: Path) -> list[Recording]:
    """Each person made one recording."""
    labelled = [(path, name == "PD_AH") for name in ("HC_AH", "PD_AH") for path in wavs_under(folder, name)]
    rows = _demographics(folder) if labelled else {}
    if unlisted := sum(path.stem not in rows for path, _ in labelled):
        log.warning("UAMS recordings with no age or sex in %s: %d.", folder / DEMOGRAPHICS, unlisted)
    return [_recording(path, rows.get(path.stem), is_patient=is_patient) for path, is_patient in labelled]


def _demographics(folder: Path) -> dict[str, Row]:
    workbook = child(folder, DEMOGRAPHICS)
    rows = read_table(workbook, ("sample_id", "age", "sex")) if workbook else []
    return {row.cells["sample_id"].removesuffix(".wav"): row for row in rows}


def _recording(path: Path, row: Row | None, *, is_patient: bool) -> Recording:
    return Recording(
        path=path,
        place=str(path),
        corpus="uams",
        speaker=f"uams-{path.stem.removeprefix('AH_')}",
        is_patient=is_patient,
        task="vowel",
        age=read_age(row) if row else None,
        sex=read_sex(row) if row else None,
    )

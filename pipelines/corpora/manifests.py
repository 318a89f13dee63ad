"""Lists of labelled recordings."""

import csv
from collections.abc import Iterable
from pathlib import Path

from .recording import Recording


def read_corpora(sources: Iterable[Path]) -> list[Recording]:
    return [
        Recording(
            path=source.parent / row["path"],
            corpus=source.parent.name,
            speaker=row["speaker"],
            is_patient=row["label"] == "pd",
            diagnosis=row.get("diagnosis") or None,
            task=row["task"],
            age=float(row["age"]) if row["age"] else None,
            sex=row["sex"] or None,
        )
        for source in sources
        for row in csv.DictReader(source.read_text(encoding="utf-8-sig").splitlines())
    ]

"""MDVR-KCL, "Mobile Device Voice Recordings at King's College London"."""

import re
from itertools import product
from pathlib import Path

from ....models.errors import InputError
from ..recording import Recording
from .folders import wavs_under

# One published name lacks the first underscore.
FILE_NAME = re.compile(r"ID(\d+)_?(hc|pd)", re.IGNORECASE)


def import_mdvr_kcl(folder: Path) -> list[Recording]:
    return [
        _recording(path, group)
        for task, group in product(("ReadText", "SpontaneousDialogue"), ("HC", "PD"))
        for path in wavs_under(folder, task, group)
    ]


def _recording(path: Path, group: str) -> Recording:
    match = FILE_NAME.match(path.name)
    if not match or match[2].upper() != group:
        raise InputError(
            f"{path} is not named as MDVR-KCL's {group} files are, such as ID02_{group.lower()}_0_0_0.wav."
        )
    return Recording(
        path=path,
        place=str(path),
        corpus="mdvr-kcl",
        speaker=f"mdvr-kcl-{int(match[1]):02}",
        is_patient=group == "PD",
        task="speech",
    )

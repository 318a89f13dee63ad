"""Dimauro and Girardi, "Italian Parkinson's Voice and Speech".

Its folders are people's real names and its file names are scrambles of them, so speakers are numbered instead.
"""

import hashlib
import re
from collections import defaultdict
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from ..recording import Recording
from ..speakers import speaker_key
from .folders import wavs_under

GROUPS = {
    "young": "15 Young Healthy Control",
    "elderly": "22 Elderly Healthy Control",
    "pd": "28 People with Parkinson's disease",
}
TASKS = {"B[12]|FB1|PR1": "speech", "D[12]": "ddk", "V[AEIOU][12]": "vowel"}
# After the task and the scramble: two digits for the year of birth, the sex, and the date and time of recording.
BIRTH_AND_SEX = re.compile(r"(\d\d)([FM])\d{6}", re.IGNORECASE)
# The last year of recording. The earliest sessions were the year before.
RECORDED = 2017


class _Person(NamedTuple):
    name: str
    age: float | None
    sex: str | None


def import_ipvs(folder: Path) -> list[Recording]:
    recordings = [
        _recording(path, f"ipvs-{group}{number:02}", person, is_patient=group == "pd")
        for group, name in GROUPS.items()
        for number, (person, paths) in enumerate(_people(wavs_under(folder, name), group).items(), 1)
        for path in paths
    ]
    return _without_copies(recordings)


def _recording(path: Path, speaker: str, person: _Person, *, is_patient: bool) -> Recording:
    known = ((match[0], task) for code, task in TASKS.items() if (match := re.match(code, path.name.upper())))
    code, task = next(known, ("A file", None))
    return Recording(
        path=path,
        place=f"{code} of {speaker}",
        corpus="ipvs",
        speaker=speaker,
        is_patient=is_patient,
        task=task,
        age=person.age,
        sex=person.sex,
    )


def _people(wavs: list[Path], group: str) -> dict[_Person, list[Path]]:
    """Patients who came twice have two folders of one name. A namesake has that name too, but another birth year."""
    visits: dict[Path, list[Path]] = defaultdict(list)
    people: dict[_Person, list[Path]] = defaultdict(list)
    for path in wavs:
        visits[path.parent].append(path)
    for visit, paths in visits.items():
        # Most young controls' file names were copied from one person's, and say nothing about them.
        age, sex = (None, None) if group == "young" else _age_and_sex(paths)
        people[_Person(speaker_key(visit.name), age, sex)] += paths
    return people


def _age_and_sex(paths: list[Path]) -> tuple[float | None, str | None]:
    """As most of a folder's file names give them, since some have typing mistakes."""
    matches = filter(None, (BIRTH_AND_SEX.search(path.name) for path in paths))
    stated = [(float(RECORDED - 1900 - int(match[1])), match[2].upper()) for match in matches]
    return mode(stated) if stated else (None, None)


def _without_copies(recordings: list[Recording]) -> list[Recording]:
    firsts: dict[bytes, Recording] = {}
    for recording in recordings:
        firsts.setdefault(hashlib.sha256(recording.path.read_bytes()).digest(), recording)
    return list(firsts.values())

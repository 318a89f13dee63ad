"""Works out who is who across sources, so that a split by speaker keeps each person on one side."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...models.errors import InputError
from .recording import Recording

log = logging.getLogger(__name__)

Person = list[Recording]


def speaker_key(speaker: str) -> str:
    """The same for `P-07`, `p 7` and `P07`, and for `007` and `7.0`. `1-11` and `11-1` stay apart."""
    key = "".join(unicodedata.normalize("NFKC", speaker).casefold().split())
    key = re.sub(r"^(\d+)[.,]0$", r"\1", key)
    key = re.sub(r"(?<!\d)0+(?=\d)", "", key)
    return re.sub(r"(?<=[^\W\d])[-_]|[-_](?=[^\W\d])", "", key)


def identify_speakers(recordings: Sequence[Recording]) -> list[Recording]:
    """In the order given, with one speaker name for each person."""
    namesakes = defaultdict(list)
    for recording in recordings:
        namesakes[speaker_key(recording.speaker)].append(recording)
    people = [_tell_apart(group) for group in namesakes.values()]
    names = {
        recording: _name(person, has_namesake=len(group) > 1)
        for group in people
        for person in group
        for recording in person
    }
    _warn_of_shared_ids(people)
    return [replace(recording, speaker=names[recording]) for recording in recordings]


def own_id(recording: Recording) -> str:
    """The key of the speaker's id as its source gave it, without the corpus that tells namesakes apart."""
    return speaker_key(recording.speaker.removeprefix(f"{recording.corpus}/"))


def _tell_apart(namesakes: list[Recording]) -> list[Person]:
    """One id is one person unless two corpora disagree about them: joining two people cannot leak, parting one can."""
    by_corpus: dict[str, Person] = defaultdict(list)
    for recording in namesakes:
        _check_agrees(recording, by_corpus[recording.corpus])
        by_corpus[recording.corpus].append(recording)
    people: list[Person] = []
    for _, recordings in sorted(by_corpus.items()):
        for person in people:
            if not any(_difference(one, other) for one in person for other in recordings):
                person.extend(recordings)
                break
        else:
            people.append(recordings)
    return people


def _check_agrees(recording: Recording, earlier: Person) -> None:
    for other in earlier:
        if difference := _difference(recording, other):
            spelling = "" if other.speaker == recording.speaker else f', as "{other.speaker}"'
            raise InputError(
                f'{recording.place}: speaker "{recording.speaker}" is {difference} at {other.place}{spelling}. '
                "Correct one of them, or give two people different ids."
            )


def _difference(one: Recording, other: Recording) -> str | None:
    if one.is_patient != other.is_patient:
        return "a patient here but a control" if one.is_patient else "a control here but a patient"
    return f"{one.sex} here but {other.sex}" if one.sex and other.sex and one.sex != other.sex else None


def _name(person: Person, *, has_namesake: bool) -> str:
    # Folds hash the name, so it must not depend on the order of rows or of sources.
    spelling = min((recording.speaker for recording in person), key=lambda speaker: (len(speaker), speaker))
    return f"{person[0].corpus}/{spelling}" if has_namesake else spelling


def _warn_of_shared_ids(people: list[list[Person]]) -> None:
    joined = [person for group in people for person in group if len({each.corpus for each in person}) > 1]
    if joined:
        log.warning(
            'Speaker ids in more than one corpus that are each taken as one person: %d, such as "%s". '
            "If they are different people, give them different ids.",
            len(joined),
            joined[0][0].speaker,
        )
    if parted := [group for group in people if len(group) > 1]:
        log.warning(
            'Speaker ids taken as different people, since corpora disagree on their label or sex: %d, such as "%s". '
            "If they are the same people, correct the manifests.",
            len(parted),
            parted[0][0][0].speaker,
        )

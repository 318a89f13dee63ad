"""Works out who is who across sources, so that a split by speaker keeps each person on one side."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ...models.errors import InputError
from .recording import Listing, Recording

log = logging.getLogger(__name__)

Person = list[Listing]


def speaker_key(speaker: str) -> str:
    """The same for ids that differ in letter case, in spaces, or in the zeros that spreadsheets drop from numbers."""
    key = "".join(unicodedata.normalize("NFKC", speaker).casefold().split())
    return re.sub(r"^0+(?=\d+$)", "", key)


def identify_speakers(listings: Sequence[Listing]) -> list[Recording]:
    """Each recording once, in the order given, with one speaker name for each person."""
    namesakes = defaultdict(list)
    for listing in listings:
        namesakes[speaker_key(listing.recording.speaker)].append(listing)
    people = [_tell_apart(group) for group in namesakes.values()]
    names = {
        listing: _name(person, has_namesake=len(group) > 1)
        for group in people
        for person in group
        for listing in person
    }
    _warn_of_shared_ids(people)
    return _without_repeats(Listing(replace(each.recording, speaker=names[each]), each.place) for each in listings)


def _tell_apart(namesakes: list[Listing]) -> list[Person]:
    """One id is one person unless two corpora disagree about them: joining two people cannot leak, parting one can."""
    by_corpus: dict[str, Person] = defaultdict(list)
    for listing in namesakes:
        _check_agrees(listing, by_corpus[listing.recording.corpus])
        by_corpus[listing.recording.corpus].append(listing)
    people: list[Person] = []
    for _, listings in sorted(by_corpus.items()):
        for person in people:
            if not any(_difference(one.recording, other.recording) for one in person for other in listings):
                person.extend(listings)
                break
        else:
            people.append(listings)
    return people


def _check_agrees(listing: Listing, earlier: Person) -> None:
    for other in earlier:
        if difference := _difference(listing.recording, other.recording):
            raise InputError(
                f'{listing.place}: speaker "{listing.recording.speaker}" is {difference} at {other.place}. '
                "Correct one of them, or give two people different ids."
            )


def _difference(one: Recording, other: Recording) -> str | None:
    if one.is_patient != other.is_patient:
        return "a patient here but a control" if one.is_patient else "a control here but a patient"
    return f"{one.sex} here but {other.sex}" if one.sex and other.sex and one.sex != other.sex else None


def _name(person: Person, *, has_namesake: bool) -> str:
    # Folds hash the name, so it must not depend on the order of rows or of sources.
    spelling = min((listing.recording.speaker for listing in person), key=lambda speaker: (len(speaker), speaker))
    return f"{person[0].recording.corpus}/{spelling}" if has_namesake else spelling


def _warn_of_shared_ids(people: list[list[Person]]) -> None:
    joined = [person for group in people for person in group if len({each.recording.corpus for each in person}) > 1]
    if joined:
        log.warning(
            'Speaker ids in more than one corpus that are each taken as one person: %d, such as "%s". '
            "If they are different people, give them different ids.",
            len(joined),
            joined[0][0].recording.speaker,
        )
    if parted := [group for group in people if len(group) > 1]:
        log.warning(
            'Speaker ids taken as different people, since corpora disagree on their label or sex: %d, such as "%s". '
            "If they are the same people, correct the manifests.",
            len(parted),
            parted[0][0][0].recording.speaker,
        )


def _without_repeats(listings: Iterable[Listing]) -> list[Recording]:
    firsts: dict[tuple[Path, int | None], Listing] = {}
    for listing in listings:
        recording = listing.recording
        first = firsts.setdefault((recording.path.resolve(), recording.channel), listing)
        if first.recording.speaker != recording.speaker:
            raise InputError(
                f'{listing.place}: "{recording.path.name}" is given to speaker "{recording.speaker}" here but to '
                f'"{first.recording.speaker}" at {first.place}, so it could land on both sides of a split.'
            )
    return [listing.recording for listing in firsts.values()]

"""Who is on the call and which stream each sends (RFC 7865), and the earlier drafts that vendors still follow.

Elements are matched by their local names, since namespaces and roots differ between vendors.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from ....models.errors import InputError

MOST_ENTRIES = 64
MOST_ELEMENTS = 500

_SCHEME = re.compile(r"\A(?:sips?|tel):", re.IGNORECASE)


@dataclass
class Participant:
    id: str
    address: str = ""
    """As user@host, or a bare number."""
    sends: frozenset[str] = frozenset()
    is_caller: bool = False

    @property
    def user(self) -> str:
        return self.address.partition("@")[0]

    @property
    def identity(self) -> str:
        """Some senders make new ids with each snapshot, but all withheld callers share one address."""
        return self.address if self.address and "anonymous" not in self.address.lower() else self.id


@dataclass
class Metadata:
    session_id: str | None = None
    participants: dict[str, Participant] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    """Of each stream, by its id."""
    mixed: set[str] = field(default_factory=set)
    """Labels."""
    names_senders: bool = False

    @property
    def caller(self) -> Participant | None:
        """The standard has no mark for it. Without a vendor's, it is whoever is listed first."""
        return max(self.participants.values(), key=lambda each: each.is_caller, default=None)

    def senders(self, label: str) -> list[Participant]:
        return [each for each in self.participants.values() if label in map(self.labels.get, each.sends)]

    def update(self, xml: bytes) -> None:
        root = _parse(xml)
        if _text(root, "datamode").lower() != "partial":
            self.participants, self.labels, self.mixed = {}, {}, set()
        for session in _named(root, "session"):
            if not _has_left(session):
                self.session_id = _id(session, "session") or self.session_id
        self._read_streams(root)
        self._read_participants(root)
        self._read_associations(root)
        if max(len(self.participants), len(self.labels), len(self.mixed)) > MOST_ENTRIES:
            self.participants, self.labels, self.mixed = {}, {}, set()
            raise InputError(f"The metadata has more than {MOST_ENTRIES} participants or streams.")

    def _read_streams(self, root: Element) -> None:
        for stream in _named(root, "stream"):
            if label := _text(stream, "label"):
                self.labels[_id(stream, "stream")] = label
                (self.mixed.add if _text(stream, "mode") == "mixed" else self.mixed.discard)(label)

    def _read_participants(self, root: Element) -> None:
        calling = _address(_text(root, "fromhdr"))  # Ribbon
        for element in _named(root, "participant"):
            key = _id(element, "participant")
            participant = self.participants.setdefault(key, Participant(key))
            aors = [name.get("aor", "") for name in _named(element, "nameid")]
            participant.address = _address(aors[0] if aors else _text(element, "aor")) or participant.address
            is_flagged = _text(element, "callingparty") == "true"  # Oracle
            participant.is_caller |= is_flagged or calling == participant.address != ""
            if "participant_id" not in element.attrib or _text(element, "send"):  # the drafts have no association
                self._read_sends(element, participant)
            if _has_left(element):
                del self.participants[key]

    def _read_associations(self, root: Element) -> None:
        for element in _named(root, "participantstreamassoc"):
            self.names_senders = True
            if participant := self.participants.get(_id(element, "participant")):
                self._read_sends(element, participant)
        sessions = list(_named(root, "participantsessionassoc"))
        staying = {_id(element, "participant") for element in sessions if not _has_left(element)}
        for key in {_id(element, "participant") for element in sessions} - staying:
            self.participants.pop(key, None)

    def _read_sends(self, element: Element, participant: Participant) -> None:
        participant.sends = frozenset(map(_content, _named(element, "send")))
        self.names_senders |= bool(participant.sends)


def _parse(xml: bytes) -> Element:
    try:
        root = fromstring(xml, forbid_dtd=True)
    except (ParseError, ValueError, LookupError):
        raise InputError("The metadata is not well-formed XML, or has a DTD.") from None
    if sum(1 for _ in root.iter()) > MOST_ELEMENTS:
        raise InputError(f"The metadata has more than {MOST_ELEMENTS} elements.")
    return root


def _named(parent: Element, name: str) -> Iterator[Element]:
    return (element for element in parent.iter() if element.tag.rpartition("}")[2].lower() == name)


def _content(element: Element) -> str:
    return "".join(element.itertext()).strip()


def _text(parent: Element, name: str) -> str:
    return next(map(_content, _named(parent, name)), "")


def _id(element: Element, kind: str) -> str:
    return element.get(f"{kind}_id") or element.get("id", "")


def _has_left(element: Element) -> bool:
    return bool(_text(element, "disassociate-time") or _text(element, "stop-time"))


def _address(text: str) -> str:
    """From a URI or a whole From header, without scheme, parameters or port."""
    user, at, host = _SCHEME.sub("", text.rpartition("<")[2].partition(">")[0].strip()).partition("@")
    return unquote(user.partition(";")[0]) + at + re.sub(r":\d+\Z", "", host.partition(";")[0]).lower()

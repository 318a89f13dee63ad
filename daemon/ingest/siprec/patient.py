"""Works out, after each change to a session, who the patient is and which stream is theirs alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....config.routes import Party, Siprec
from .metadata import MOST_ENTRIES, Metadata, Participant


@dataclass(frozen=True)
class Finding:
    label: str | None = None
    """None while the patient is unknown, on hold, gone or mixed with others."""
    patient: Participant | None = None
    is_mixed: bool = False


class PatientFinder:
    def __init__(self, settings: Siprec, party: Party | None = None, label: str | None = None) -> None:
        """`party` or `label` is what the call itself states, and replaces the settings' rule."""
        self._staff = settings.staff
        self._party, self._label = (party, label) if party or label else (settings.patient, settings.patient_label)
        self._patient: str | None = None
        self._others: set[str] = set()

    def find(self, metadata: Metadata, labels: Sequence[str]) -> Finding:
        """`labels` are those of the offer's audio streams."""
        if not metadata.names_senders:
            # Nothing vouches for a lone stream, and most senders put the whole conversation in it.
            is_mixed = len(labels) == 1 or self._label in metadata.mixed
            return Finding(self._label if self._label in labels and not is_mixed else None, is_mixed=is_mixed)
        patient = next(iter(metadata.senders(self._label)), None) if self._label else self._identify(metadata)
        shared = {label for label in labels if label in metadata.mixed or len(metadata.senders(label)) > 1}
        sent = [label for label in labels if patient in metadata.senders(label) and self._label in {None, label}]
        alone = next((label for label in sent if label not in shared), None)
        return Finding(alone, patient, is_mixed=not alone and bool(shared))

    def _identify(self, metadata: Metadata) -> Participant | None:
        everyone = list(metadata.participants.values())
        patient = next((each for each in everyone if each.identity == self._patient), None)
        if patient is None:
            candidates = self._candidates(metadata)
            patient = candidates[0] if len(candidates) == 1 else None
        if patient:
            self._patient = patient.identity
            if len(self._others) < MOST_ENTRIES:
                self._others |= {each.identity for each in everyone if each is not patient}
        return patient

    def _candidates(self, metadata: Metadata) -> list[Participant]:
        everyone = list(metadata.participants.values())
        if self._party is None:
            return [each for each in everyone if not any(pattern.fullmatch(each.address) for pattern in self._staff)]
        if any(each.identity in self._others for each in everyone):
            # After a transfer the order says nothing: whoever stayed was not the patient, and still is not.
            return [each for each in everyone if each.identity not in self._others]
        return [each for each in everyone if (each is metadata.caller) == (self._party == "caller")]

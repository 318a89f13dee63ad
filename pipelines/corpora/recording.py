from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Recording:
    """One labelled file. In evaluation it stands for one call."""

    path: Path = field(repr=False)
    """Not for messages or reports: in some corpora the folders and files are named after patients."""
    place: str = field(default="", compare=False)
    """What messages call it, such as its line in a manifest."""
    corpus: str
    speaker: str
    """Unique across corpora, and never a real name."""
    is_patient: bool
    diagnosis: str | None = None
    """Of a control who has another voice disorder."""
    task: str | None = None
    """`vowel`, `speech` or `ddk` (repeated pa or ta), where the data says."""
    age: float | None = None
    sex: str | None = None
    """`F` or `M`."""
    source_rate: int | None = None
    """The rate that it was recorded at, where that is not the file's own."""
    channel: int | None = None

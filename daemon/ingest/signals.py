"""What a phone route's parser makes of its input. Audio is plain `bytes`."""

from dataclasses import dataclass

from ...pipelines.audio.decoding import AudioFormat
from ...pipelines.screening.results import Reason
from ..messages import CallFacts


@dataclass(frozen=True)
class Begin:
    """A call starts. One that the same connection was carrying ends, as after a transfer."""

    facts: CallFacts
    audio_format: AudioFormat
    exclusion: Reason | None = None
    needs_announcement: bool = False
    is_newcomer: bool = False
    """The speaker came on the line after the tap began, so consent that was collected before it is not theirs."""


@dataclass(frozen=True)
class Gap:
    seconds: float


@dataclass(frozen=True)
class End:
    reason: Reason | None = None


Signal = bytes | Begin | AudioFormat | Gap | End

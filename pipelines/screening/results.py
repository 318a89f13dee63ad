"""What screening says about a call. These types are published, so their docstrings are user docs."""

from enum import StrEnum

from pydantic import BaseModel

from ..audio.gate import Drop
from ..audio.settings import Kind
from .baseline import Rule
from .evidence import Tally
from .voice_measures import VoiceMeasures


class Published(BaseModel, frozen=True, use_attribute_docstrings=True):
    pass


class Outcome(StrEnum):
    """None of these is a diagnosis: `no_flag` does not mean healthy."""

    REVIEW = "review"
    NO_FLAG = "no_flag"
    NOT_ASSESSABLE = "not_assessable"


class Reason(StrEnum):
    """Why a call was not assessable, where the cause is not the audio that was dropped."""

    NO_AUDIO = "no_audio"
    TOO_LITTLE_VOICE = "too_little_voice"
    NO_CONSENT = "no_consent"
    CONSENT_WITHDRAWN = "consent_withdrawn"
    KNOWN_DIAGNOSIS = "known_diagnosis"
    UNDER_18 = "under_18"
    MIXED_AUDIO = "mixed_audio"
    BAD_INPUT = "bad_input"
    INTERRUPTED = "interrupted"
    SHADOW = "shadow_mode"
    VOIDED = "voided"
    ERASED = "erased"


class Look(Published, frozen=True):
    """The running score, just after one window."""

    utterance: int
    """Counts from 0. A long utterance is scored in several windows."""
    kind: Kind
    window_end: float
    """Seconds from the start of the call."""
    score: float | None
    score_error: float | None
    """The standard error that more voice would remove."""
    enough_voice: bool
    """Until there is, the score is provisional and cannot raise an alert."""
    threshold: float
    voice_seconds: float


class CallerAggregate(Published, frozen=True):
    """A caller over all their assessed calls with the same model. It never raises an alert."""

    calls: int
    reviews: int
    score: float | None
    voice_seconds: float


class Result(Published, frozen=True):
    call_id: str
    caller: str | None = None
    """The keyed pseudonym of the caller's id."""
    reference: str | None = None
    outcome: Outcome
    """`review` exactly when an alert stands."""
    reason: Reason | Drop | None
    """Why the call was not assessable."""
    score: float | None = None
    """The peak of the running score, in standard deviations above control callers. Null without enough voice."""
    final_score: float | None = None
    """The running score's last value."""
    score_error: float | None = None
    """The standard error of `final_score` that more voice would remove."""
    threshold: float
    voice_seconds: float = 0
    dropped_seconds: dict[Drop, float] = {}
    """Sound that was not scored, by reason. `overload` is work that the daemon shed."""
    measures: VoiceMeasures = VoiceMeasures()
    evidence: dict[str, Tally] = {}
    """Each stream that had enough voice."""
    aggregate: CallerAggregate | None = None
    """Null for a call with no caller id."""
    model: str
    model_id: str
    calibration: str
    """Whose threshold was used: `checkpoint`, or the site that calibrated it."""
    calibration_id: str
    rule: Rule
    shadow: bool = False
    """Scored in shadow mode, which raises no alerts."""
    synthetic: bool = False
    """Marked by its sender as not a person's voice. It counts in no calibration or site figure."""

    def unassessed(self, reason: Reason) -> "Result":
        """The same call with everything about the voice taken out."""
        kept = ("call_id", "caller", "reference", "threshold", "rule", "shadow", "synthetic")
        identity = ("model", "model_id", "calibration", "calibration_id")
        fields = {name: getattr(self, name) for name in (*kept, *identity)}
        return Result(outcome=Outcome.NOT_ASSESSABLE, reason=reason, **fields)

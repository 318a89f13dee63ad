"""A call's voice measures, gathered from its windows."""

from collections import defaultdict

from pydantic import BaseModel

from ..audio.settings import Kind
from ..audio.windows import Window


class Trends(BaseModel, frozen=True, use_attribute_docstrings=True):
    """From held vowels. The line shapes these: compare them only between one caller's calls on one kind of line."""

    cpps_db: float | None = None
    """Smoothed cepstral peak prominence."""
    jitter_percent: float | None = None
    shimmer_percent: float | None = None
    hnr_db: float | None = None
    """Harmonics-to-noise ratio."""
    tremor_percent: float | None = None
    """The swing of pitch at 3-12 Hz."""


class VoiceMeasures(BaseModel, frozen=True, use_attribute_docstrings=True):
    """Null where the call had no voice of the kind needed."""

    pitch_hz: float | None = None
    """Mean pitch: of speech if there was any, else of held vowels."""
    pitch_spread_semitones: float | None = None
    """The interquartile range of pitch in a window of speech, on average."""
    syllables_per_second: float | None = None
    pauses_per_minute: float | None = None
    """Silences of 0.2-2 s in speech. Longer ones are taken for the other party's turn."""
    mean_pause_seconds: float | None = None
    phonation_seconds: float | None = None
    """The longest held vowel."""
    trends_only: Trends = Trends()

    def flattened(self) -> dict[str, float]:
        values = self.model_dump(exclude={"trends_only"}) | self.trends_only.model_dump()
        return {name: value for name, value in values.items() if value is not None}


class MeasureGatherer:
    def __init__(self) -> None:
        self._sums: dict[tuple[Kind, str], float] = defaultdict(float)
        self._seconds: dict[tuple[Kind, str], float] = defaultdict(float)
        self._speech_seconds = self._pause_seconds = 0.0
        self._pauses = 0
        self._vowel_utterance, self._vowel_seconds, self._longest_vowel = -1, 0.0, 0.0

    def add(self, window: Window) -> None:
        for name, value in window.measures.items():
            self._sums[window.kind, name] += value * window.seconds
            self._seconds[window.kind, name] += window.seconds
        if window.kind is Kind.SPEECH:
            self._speech_seconds += window.seconds
            self._pauses += len(window.pauses)
            self._pause_seconds += sum(window.pauses)
        else:
            if window.utterance != self._vowel_utterance:
                self._vowel_utterance, self._vowel_seconds = window.utterance, 0.0
            self._vowel_seconds += window.seconds
            self._longest_vowel = max(self._longest_vowel, self._vowel_seconds)

    def measures(self) -> VoiceMeasures:
        return VoiceMeasures(
            pitch_hz=self._mean(Kind.SPEECH, "pitch_hz") or self._mean(Kind.VOWEL, "pitch_hz"),
            pitch_spread_semitones=self._mean(Kind.SPEECH, "pitch_spread"),
            syllables_per_second=self._mean(Kind.SPEECH, "syllable_rate"),
            pauses_per_minute=_ratio(60 * self._pauses, self._speech_seconds),
            mean_pause_seconds=_ratio(self._pause_seconds, self._pauses),
            phonation_seconds=round(self._longest_vowel, 2) or None,
            trends_only=Trends(**{name: self._mean(Kind.VOWEL, name) for name in Trends.model_fields}),
        )

    def _mean(self, kind: Kind, name: str) -> float | None:
        return _ratio(self._sums[kind, name], self._seconds[kind, name])


def _ratio(total: float, count: float) -> float | None:
    return round(total / count, 3) if count else None

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, Field, model_validator

from ...models.pitch import FRAMES_PER_SECOND, HOP


class Kind(StrEnum):
    """Kinds of utterance. A model trained on one is useless on the other, so each is scored apart."""

    VOWEL = "vowel"
    SPEECH = "speech"


class Segmentation(BaseModel, frozen=True, extra="forbid"):
    """How audio is cut, in seconds. A calibration holds only for the settings that it was made with."""

    window: float = Field(2.0, ge=1, le=10)
    hop: float = Field(2.0, ge=0.1)
    shortest_window: float = Field(1.0, ge=0.8)
    length_step: float = Field(0.5, ge=0.1)
    """Shorter windows are trimmed to a multiple of this, so that they batch together without padding."""
    pre_roll: float = Field(0.06, ge=0, le=0.5)
    hang_over: float = Field(0.5, ge=0.1, le=2)
    vad_mode: int = Field(2, ge=0, le=3)

    @model_validator(mode="after")
    def _fits_in_window(self) -> Self:
        if max(self.hop, self.shortest_window) > self.window:
            raise ValueError("hop and shortest_window cannot be longer than window")
        return self

    def window_frames(self) -> list[int]:
        """Every length that a window can have, shortest first."""
        longest = frames_in(self.window)
        return [*range(frames_in(self.shortest_window), longest, frames_in(self.length_step)), longest]

    def window_samples(self) -> list[int]:
        return [frames * HOP for frames in self.window_frames()]


def frames_in(seconds: float) -> int:
    return round(seconds * FRAMES_PER_SECOND)

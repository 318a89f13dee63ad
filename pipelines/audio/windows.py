"""Turns one piece of an utterance into a measured window, or says why not."""

from dataclasses import dataclass

import numpy as np

from ...models.measures import measure_phonation, measure_pitch, measure_syllables, pitch_contour
from ...models.pitch import FRAMES_PER_SECOND, analyse
from ...models.telephone import Floats, Pcm, to_floats
from .gate import Drop, judge
from .segmenter import Piece
from .settings import Kind
from .traits import Traits, describe


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    kind: Kind
    samples: Pcm
    utterance: int
    end: float
    """Seconds from the start of the call."""
    seconds: float
    """The voice that it stands for, counting no overlap with an earlier window."""
    pauses: tuple[float, ...]
    contour: Floats
    """Pitch in octaves, where it could be followed."""
    measures: dict[str, float]
    profile: Floats
    """What it sounds like, to compare with what a model was trained on."""


@dataclass(frozen=True, slots=True)
class Dropped:
    reason: Drop
    seconds: float


def examine(piece: Piece, utterance: int) -> Window | Dropped:
    waveform, seconds = to_floats(piece.samples), piece.span.new_frames / FRAMES_PER_SECOND
    frames = analyse(waveform, piece.lost)
    traits = describe(waveform, frames)
    verdict = judge(traits, float(piece.lost.mean()))
    if isinstance(verdict, Drop):
        return Dropped(verdict, seconds)
    if verdict is Kind.VOWEL:
        contour, measures = pitch_contour(frames, frames.voiced), measure_phonation(waveform, frames)
    else:
        # An "errr" is flat in anyone's voice, and would make their speech look monotone.
        contour, measures = pitch_contour(frames, frames.voiced & ~traits.held), measure_syllables(frames)
    return Window(
        kind=verdict,
        samples=piece.samples,
        utterance=utterance,
        end=piece.span.end / FRAMES_PER_SECOND,
        seconds=seconds,
        pauses=tuple(pause / FRAMES_PER_SECOND for pause in piece.span.pauses),
        contour=contour,
        measures=measures | measure_pitch(contour),
        profile=_profile(traits, float(np.log2(frames.pitch_hz[frames.voiced]).mean())),
    )


def _profile(traits: Traits, octave: float) -> Floats:
    # The bands sum to zero, so the first says nothing that the others do not.
    movement = np.log([traits.change_db + 1, traits.timbre_variety_db + 1, traits.pitch_step + 0.05])
    return np.array([octave, traits.harmonic_fit, *movement, *traits.colour_db[1:]], np.float32)

"""The quality gate: says whether a window is a held vowel, speech, or something that must not be scored.

The limits lie between the traits of real voices (clean, band-limited and noisy; patients and controls pooled)
and those of tones, noise and hold music.
"""

from enum import StrEnum

from .settings import Kind
from .traits import Traits


class Drop(StrEnum):
    """Why a window was not scored."""

    TONE = "tone"
    MUSIC = "music"
    NOISE = "too_noisy"
    CLIPPING = "clipping"
    PACKET_LOSS = "packet_loss"
    SYLLABLES = "repeated_syllables"
    HESITATION = "hesitation"
    UNFAMILIAR = "unfamiliar_audio"
    OVERLOAD = "overload"
    MODEL_ERROR = "model_error"


MOST_LOST_SHARE = 0.15
LEAST_VOICED_SHARE = 0.3
PURE_TONE_DB = 27
TONE_LIKE_DB = 14
MOST_NEAR_PEAK = {Kind.VOWEL: 0.1, Kind.SPEECH: 0.03}

VOWEL_CHANGE_DB = 3.4
VOWEL_PERSISTENCE = 0.1
VOWEL_LEAST_STEP = 0.017
VOWEL_LEAST_RANGE_DB = 0.3
CHORD_FIT = 0.32
CHORD_VARIETY_DB = 1.8
CHORD_STEP = 0.03

SPEECH_LEAST_STEP = 0.14
SPEECH_LEAST_RANGE_DB = 11
NOTE_PERSISTENCE = 0.06
SYLLABLE_VARIETY_DB = 2.3
SYLLABLE_AUDIBLE_SHARE = 0.72
MOST_HELD_SHARE = 0.4


def judge(traits: Traits, lost_share: float) -> Kind | Drop:
    if lost_share > MOST_LOST_SHARE:
        return Drop.PACKET_LOSS
    if traits.purity_db > PURE_TONE_DB:
        return Drop.TONE
    if traits.voiced_share < LEAST_VOICED_SHARE:
        return Drop.NOISE
    is_steady = traits.change_db < VOWEL_CHANGE_DB and traits.persistence > VOWEL_PERSISTENCE
    verdict = _judge_steady(traits) if is_steady else _judge_changing(traits)
    if verdict is Drop.MUSIC and traits.purity_db > TONE_LIKE_DB:
        return Drop.TONE
    if isinstance(verdict, Kind) and traits.near_peak_share > MOST_NEAR_PEAK[verdict]:
        return Drop.CLIPPING
    return verdict


def _judge_steady(traits: Traits) -> Kind | Drop:
    if traits.level_range_db < VOWEL_LEAST_RANGE_DB:
        return Drop.TONE
    is_chord = traits.harmonic_fit < CHORD_FIT and (
        traits.timbre_variety_db > CHORD_VARIETY_DB or traits.pitch_step < CHORD_STEP
    )
    return Drop.MUSIC if is_chord or traits.pitch_step < VOWEL_LEAST_STEP else Kind.VOWEL


def _judge_changing(traits: Traits) -> Kind | Drop:
    if traits.pitch_step < VOWEL_LEAST_STEP:
        return Drop.MUSIC
    if traits.held.mean() > MOST_HELD_SHARE * traits.audible_share and traits.harmonic_fit > CHORD_FIT:
        return Drop.HESITATION
    if traits.timbre_variety_db < SYLLABLE_VARIETY_DB and traits.audible_share < SYLLABLE_AUDIBLE_SHARE:
        return Drop.SYLLABLES
    if traits.pitch_step < SPEECH_LEAST_STEP and traits.persistence > NOTE_PERSISTENCE:
        return Drop.MUSIC
    return Drop.NOISE if traits.level_range_db < SPEECH_LEAST_RANGE_DB else Kind.SPEECH

"""A synthetic voice, for trying a daemon with no patient's audio. It is nobody's, and says nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...models.telephone import SAMPLE_RATE, Pcm, samples_in, to_pcm

Curve = NDArray[np.float64]

# Formants in Hz of a, e, i, o and u.
VOWELS = np.array([(730, 1190, 2500), (530, 1840, 2480), (310, 2150, 2900), (520, 900, 2400), (340, 900, 2250)])
BANDWIDTHS = (110, 130, 190)
LEVEL = 0.08


@dataclass(frozen=True)
class SyntheticVoice:
    pitch_hz: float = 125
    intonation: float = 2.8
    """The deviation of pitch in speech, in semitones."""
    breathiness: float = 0.03
    seed: int = 0

    def vowel(self, seconds: float) -> Pcm:
        """A held "aah"."""
        random, length = np.random.default_rng(self.seed), samples_in(seconds)
        semitones = 0.12 * _wander(random, length, 4) + 0.12 * _wander(random, length, 60)
        formants = [formant * (1 + 0.012 * _wander(random, length, 3)) for formant in VOWELS[0]]
        edges = np.interp(np.arange(length), [0, 300, length - 300, length], [0, 1, 1, 0])
        return self._voice(random, semitones, formants, edges * (1 + 0.1 * _wander(random, length, 4)))

    def speech(self, seconds: float) -> Pcm:
        """Syllables at a talking pace."""
        random, length = np.random.default_rng(self.seed), samples_in(seconds)
        durations = random.uniform(0.14, 0.3, int(seconds / 0.14) + 2) * SAMPLE_RATE
        syllable = np.interp(np.arange(length), np.cumsum([0, *durations]), np.arange(len(durations) + 1))
        vowels = VOWELS[np.cumsum(random.integers(1, len(VOWELS), len(durations))) % len(VOWELS)]
        formants = [np.interp(syllable, np.arange(len(vowels)) + 0.5, track) for track in vowels.T]
        semitones = self.intonation * _wander(random, length, 4) + 0.3 * _wander(random, length, 40)
        loudness = np.sin(np.pi * (syllable % 1)) ** 2.5 * np.exp(0.35 * _wander(random, length, 4))
        return self._voice(random, semitones, formants, loudness)

    def _voice(self, random: np.random.Generator, semitones: Curve, formants: list[Curve], loudness: Curve) -> Pcm:
        pitch = self.pitch_hz * 2 ** (semitones / 12)
        phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
        waveform = np.zeros(len(pitch))
        for harmonic in range(1, int(SAMPLE_RATE / 2 / pitch.min()) + 1):
            hertz = harmonic * pitch
            gain = (hertz < 0.47 * SAMPLE_RATE) / harmonic**1.1
            for formant, bandwidth in zip(formants, BANDWIDTHS, strict=True):
                gain = gain * formant**2 / np.hypot(formant**2 - hertz**2, bandwidth * hertz)
            waveform += gain * np.sin(harmonic * phase)
        waveform = (waveform / waveform.std() + random.normal(0, self.breathiness, len(pitch))) * loudness
        return to_pcm(LEVEL * waveform / waveform.std())


def _wander(random: np.random.Generator, length: int, per_second: float) -> Curve:
    """A random curve with a deviation near one that turns `per_second` times a second."""
    turns = int(length / SAMPLE_RATE * per_second) + 2
    return np.interp(np.linspace(0, turns - 1, length), np.arange(turns), random.normal(0, 1.2, turns))


def synthetic_call(voice: SyntheticVoice) -> Pcm:
    """A vowel test, then a few sentences."""
    pause = np.zeros(samples_in(0.8), np.int16)
    return np.concatenate([pause, voice.vowel(3), pause, voice.speech(8), pause])

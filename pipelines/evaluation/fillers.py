"""Puts "errr" into a recording, in the speaker's own voice."""

import numpy as np
import soxr
from scipy.signal import resample
from scipy.signal.windows import tukey

from ...models.pitch import HOP, analyse
from ...models.telephone import SAMPLE_RATE, Floats, Pcm, samples_in, to_floats, to_pcm

Random = np.random.Generator

SECONDS = (0.4, 2.0)
EVERY = samples_in(4)
# Longer than an utterance's hang-over, so that the filler is an utterance of its own.
PAUSE = samples_in(0.8)
FADE = samples_in(0.08)
UPSAMPLING = 8
SEARCHED = samples_in(20)


def with_fillers(speech: Pcm, vowel: Pcm | None, random: Random, *, alone: bool) -> Pcm:
    """One at the start and one every few seconds, at the quietest moment. `vowel` is one that the speaker held."""
    waveform = to_floats(speech)
    power = waveform[: len(waveform) // HOP * HOP].reshape(-1, HOP).var(axis=1)
    level = np.sqrt(np.quantile(power, 0.75))
    first, step = int(np.argmax(power > level**2 / 100)), EVERY // HOP
    later = range(first + step // 2, len(power) - step // 2, step)
    places = [first, *(start + int(power[start : start + step // 2].argmin()) for start in later)]
    before, *sentences = np.split(waveform, np.array(places) * HOP)
    parts, pause = [before], np.zeros(PAUSE if alone else 0, np.float32)
    for sentence in sentences:
        length = samples_in(random.uniform(*SECONDS))
        sound = _drawn_out(waveform, length, random) if vowel is None else _excerpt(to_floats(vowel), length, random)
        parts += [pause, sound * tukey(len(sound), 2 * FADE / len(sound)) * level / sound.std(), pause, sentence]
    return to_pcm(np.concatenate(parts))


def _excerpt(vowel: Floats, length: int, random: Random) -> Floats:
    return vowel[random.integers(max(len(vowel) - length, 0) + 1) :][:length]


def _drawn_out(waveform: Floats, length: int, random: Random) -> Floats:
    """One glottal cycle, repeated with a voice's unsteadiness. An exact loop would be refused as a tone."""
    cycle = _clear_cycle(waveform, random)
    semitones = np.linspace(0.4, -0.4, length) + 0.15 * (_wobble(length, 5, random) + _wobble(length, 60, random))
    steps = np.repeat(2 ** (semitones / 12), UPSAMPLING)
    fine = np.interp(np.cumsum(steps), np.arange(len(cycle)), cycle, period=len(cycle))
    sound = soxr.resample(fine, SAMPLE_RATE * UPSAMPLING, SAMPLE_RATE)[:length]
    breath = random.normal(0, 0.03 * sound.std(), length)
    return np.asarray((sound + breath) * (1 + 0.1 * _wobble(length, 5, random)), np.float32)


def _clear_cycle(waveform: Floats, random: Random) -> Floats:
    """From one of the loudest and most periodic frames, upsampled, and faded into the next so that its ends meet."""
    excerpt = _excerpt(waveform, min(SEARCHED, len(waveform) // HOP * HOP), random)
    frames = analyse(excerpt)
    clearest = np.argsort((frames.level_db + 60 * frames.periodicity)[1:-3])[-10:] + 1
    frame = int(random.choice(clearest))
    period = round(SAMPLE_RATE * UPSAMPLING / float(frames.pitch_hz[frame]))
    around = soxr.resample(excerpt[(frame - 1) * HOP : (frame + 3) * HOP], SAMPLE_RATE, SAMPLE_RATE * UPSAMPLING)
    this, following = around[HOP * UPSAMPLING :][: 2 * period].reshape(2, period)
    fade = np.linspace(0, 1, period, endpoint=False)
    return np.asarray(following * (1 - fade) + this * fade, np.float32)


def _wobble(length: int, per_second: int, random: Random) -> Floats:
    return np.asarray(resample(random.normal(size=length * per_second // SAMPLE_RATE + 2), length), np.float32)

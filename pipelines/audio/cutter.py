"""A call's samples in, windows fit to score out. Here are the rules that look beyond one window."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...models.pitch import FRAMES_PER_SECOND, HOP
from ...models.telephone import Pcm, samples_in
from .gate import Drop
from .intonation import Intonation
from .segmenter import Piece, Segmenter
from .settings import Kind, Segmentation
from .utterances import UtteranceEnd
from .windows import Dropped, Window, examine

# A vowel that was recorded as 1.5 s loses a little at its edges.
SHORTEST_VOWEL = 1.4
SHORTEST_VOWEL_AFTER_TALK = 2.9
CERTAIN_VOWEL = 4.0
SHORTEST_WORD = 0.3
TALK_SECONDS = 1.0
# After this much music, a lone held sound is more likely its last note than a vowel test.
ON_HOLD_SECONDS = 12
CASTS_DOUBT = frozenset({Drop.TONE, Drop.MUSIC, Drop.NOISE, Drop.SYLLABLES})
# Keeps a long recording's working arrays in the processor's cache.
BLOCK = samples_in(20)

Cut = Window | Dropped


@dataclass(slots=True)
class _Utterance:
    number: int
    pieces: int = 0
    has_speech: bool = False
    is_vowel: bool = False
    held_back: list[Window] = field(default_factory=list)
    """Vowel windows that may yet turn out to be an "errr" at the start of a sentence."""
    doubts: int = 0
    last_doubt: Drop = Drop.NOISE


class Cutter:
    def __init__(self, segmentation: Segmentation) -> None:
        self._segmenter = Segmenter(segmentation)
        self._utterance = _Utterance(0)
        self._intonation = Intonation()
        self._talk_seconds = self._music_since_talk = 0.0
        self.vowel_prompted = False
        """The caller has been asked to hold a vowel, so one is no hesitation."""

    @property
    def position(self) -> int:
        return self._segmenter.position

    @property
    def samples_wanted(self) -> int:
        return self._segmenter.samples_wanted

    def feed(self, samples: Pcm) -> list[Cut]:
        blocks = (samples[start : start + BLOCK] for start in range(0, len(samples), BLOCK))
        return [cut for block in blocks for cut in self._sift(self._segmenter.feed(block))]

    def gap(self, length: int) -> list[Cut]:
        return self._sift(self._segmenter.gap(length))

    def flush(self) -> list[Cut]:
        return self._sift(self._segmenter.flush())

    def _sift(self, marks: list[Piece | UtteranceEnd]) -> list[Cut]:
        cuts: list[Cut] = []
        for mark in marks:
            cuts += self._take(mark) if isinstance(mark, Piece) else self._end(mark.frames / FRAMES_PER_SECOND)
        return cuts

    def _take(self, piece: Piece) -> list[Cut]:
        utterance = self._utterance
        utterance.pieces += 1
        cut = self._doubt(examine(piece, utterance.number))
        if isinstance(cut, Dropped):
            self._music_since_talk += cut.seconds if cut.reason is Drop.MUSIC else 0
            return [cut]
        if cut.kind is Kind.SPEECH:
            self._music_since_talk = 0
            cut = self._intonation.add(cut)
            self._talk_seconds += cut.seconds
            utterance.has_speech |= cut.seconds >= TALK_SECONDS
            return [*self._discard(Drop.HESITATION), cut] if utterance.has_speech else [cut]
        utterance.held_back.append(cut)
        if self._music_since_talk >= ON_HOLD_SECONDS and not self.vowel_prompted:
            return self._discard(Drop.MUSIC)
        if utterance.has_speech and not self.vowel_prompted:
            return self._discard(Drop.HESITATION)
        utterance.is_vowel |= self.vowel_prompted or self._held_seconds() >= CERTAIN_VOWEL
        return self._release() if utterance.is_vowel else []

    def _doubt(self, cut: Cut) -> Cut:
        """Now and then a bar of music sounds like a voice. Amid others that do not, it is not believed."""
        utterance = self._utterance
        if isinstance(cut, Window):
            return Dropped(utterance.last_doubt, cut.seconds) if 2 * utterance.doubts > utterance.pieces else cut
        if cut.reason in CASTS_DOUBT:
            utterance.doubts += 1
            utterance.last_doubt = cut.reason
        return cut

    def _end(self, seconds: float) -> list[Cut]:
        utterance = self._utterance
        shortest = SHORTEST_VOWEL_AFTER_TALK if self._talk_seconds >= TALK_SECONDS else SHORTEST_VOWEL
        if 2 * utterance.doubts > utterance.pieces:
            cuts = self._discard(utterance.last_doubt)
        elif seconds >= shortest and self._held_seconds() >= SHORTEST_VOWEL:
            cuts = self._release()
        else:
            cuts = self._discard(Drop.HESITATION)
        if not utterance.pieces and seconds >= SHORTEST_WORD:
            self._talk_seconds += seconds
        self._utterance = _Utterance(utterance.number + bool(utterance.pieces))
        return cuts

    def _held_seconds(self) -> float:
        return sum(window.seconds for window in self._utterance.held_back)

    def _release(self) -> list[Cut]:
        windows, self._utterance.held_back = self._utterance.held_back, []
        return [*windows]

    def _discard(self, reason: Drop) -> list[Cut]:
        return [Dropped(reason, window.seconds) for window in self._release()]


def cut_recording(
    samples: Pcm,
    segmentation: Segmentation,
    *,
    lost_packets: Iterable[int] = (),
    vowel_prompted: bool = False,
) -> list[Cut]:
    """Cut a whole call. `lost_packets` are the 20 ms frames, in order, to treat as never having come."""
    cutter = Cutter(segmentation)
    cutter.vowel_prompted = vowel_prompted
    cuts = []
    for packet in lost_packets:
        cuts += cutter.feed(samples[cutter.position : packet * HOP]) + cutter.gap(HOP)
    return cuts + cutter.feed(samples[cutter.position :]) + cutter.flush()

"""Cuts a stream of samples into unjudged pieces, the same ones however the stream is split."""

from dataclasses import dataclass

import numpy as np

from ...models.pitch import HOP
from ...models.telephone import Flags, Pcm, samples_in
from .activity import VoiceActivity
from .concealment import HISTORY, conceal
from .settings import Segmentation
from .utterances import Span, UtteranceEnd, UtteranceTracker

LONGEST_CONCEALED = samples_in(0.1)


@dataclass(frozen=True, slots=True)
class Piece:
    span: Span
    samples: Pcm
    lost: Flags
    """For each frame, whether it was concealed rather than heard."""


class Segmenter:
    def __init__(self, segmentation: Segmentation) -> None:
        self._activity = VoiceActivity(segmentation.vad_mode)
        self._tracker = UtteranceTracker(segmentation)
        self._buffer: Pcm = np.zeros(0, np.int16)
        self._buffer_start = 0
        self._lost_frames: set[int] = set()

    @property
    def position(self) -> int:
        """Samples since the start of the stream, lost ones included."""
        return self._buffer_start + len(self._buffer)

    @property
    def samples_wanted(self) -> int:
        """Holding audio back until there is this much delays nothing, and saves most of the work."""
        return (self._tracker.position + self._tracker.frames_to_next_decision) * HOP - self.position

    def feed(self, samples: Pcm) -> list[Piece | UtteranceEnd]:
        self._buffer = np.concatenate([self._buffer, samples])
        unjudged = self._frames(self._tracker.position, self.position // HOP)
        if not len(unjudged):
            return []
        step, marks = self._tracker.step, []
        for active, level in zip(*self._activity.judge(unjudged), strict=True):
            marks += step(level, active=active)
        pieces = self._cut(marks)
        self._forget_before(min(self._tracker.oldest_needed * HOP, self.position - HISTORY))
        return pieces

    def gap(self, length: int) -> list[Piece | UtteranceEnd]:
        """Account for samples that never came. A short loss is concealed; a longer one ends the utterance."""
        end = self.position + length
        lost = range(self.position // HOP, -(-end // HOP))
        if length <= LONGEST_CONCEALED:
            self._lost_frames.update(lost)
            return self.feed(conceal(self._buffer, length))
        pieces = self.flush()
        self._tracker.skip(end // HOP - self._tracker.position)
        self._buffer_start, self._buffer = end - end % HOP, np.zeros(end % HOP, np.int16)
        return pieces

    def flush(self) -> list[Piece | UtteranceEnd]:
        """End the open utterance now. The stream may go on."""
        return self._cut(self._tracker.close())

    def _cut(self, marks: list[Span | UtteranceEnd]) -> list[Piece | UtteranceEnd]:
        return [self._piece(mark) if isinstance(mark, Span) else mark for mark in marks]

    def _piece(self, span: Span) -> Piece:
        lost = np.zeros(span.end - span.start, np.bool_)
        lost[[frame - span.start for frame in self._lost_frames if span.start <= frame < span.end]] = True
        return Piece(span, self._frames(span.start, span.end).copy(), lost)

    def _frames(self, start: int, end: int) -> Pcm:
        return self._buffer[start * HOP - self._buffer_start : end * HOP - self._buffer_start]

    def _forget_before(self, position: int) -> None:
        if position > self._buffer_start:
            self._buffer, self._buffer_start = self._buffer[position - self._buffer_start :], position
            self._lost_frames = {frame for frame in self._lost_frames if frame >= position // HOP}

"""Decides where utterances and their windows begin and end. It counts frames and never sees a sample."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from .settings import Segmentation, frames_in

# What came before a far louder sound was background or breath, not the start of the utterance.
RESTART_RISE_DB = 18
ONSET_FRAMES = 5
# A longer silence is likely the other party's turn.
PAUSE_FRAMES = range(frames_in(0.2), frames_in(2.0))


class Span(NamedTuple):
    """A window, in frames from the start of the stream."""

    start: int
    end: int
    new_frames: int
    """The voice that it stands for and that no earlier window did."""
    pauses: tuple[int, ...]


class UtteranceEnd(NamedTuple):
    frames: int


@dataclass(slots=True)
class _Utterance:
    start: int
    next_window: int
    covered: int
    loudest: float = float("-inf")
    onset_levels: deque[float] = field(default_factory=deque)


class UtteranceTracker:
    def __init__(self, segmentation: Segmentation) -> None:
        self._lengths = segmentation.window_frames()
        self._hop = frames_in(segmentation.hop)
        self._pre_roll = frames_in(segmentation.pre_roll)
        self._hang_over = frames_in(segmentation.hang_over)
        self._open: _Utterance | None = None
        self._voice_end = 0
        self._unbroken_since = 0
        self._pauses: list[int] = []
        self.position = 0

    @property
    def oldest_needed(self) -> int:
        """No later window starts before this frame."""
        if self._open:
            return max(self._open.start, self._open.next_window - self._lengths[0])
        return max(self._unbroken_since, self.position - self._pre_roll)

    @property
    def frames_to_next_decision(self) -> int:
        """No window can be cut sooner, so a stream need not be looked at until it has this many more."""
        if not self._open:
            return self._lengths[0] - self._pre_roll
        due = min(self._open.next_window + self._lengths[-1], self._voice_end + self._hang_over)
        return max(due - self.position, 1)

    def step(self, level: float, *, active: bool) -> list[Span | UtteranceEnd]:
        self.position += 1
        if not active:
            return self.close() if self.position - self._voice_end >= self._hang_over else []
        self._note_pause()
        self._voice_end = self.position
        utterance = self._continue(level)
        if self.position - utterance.next_window < self._lengths[-1]:
            return []
        start, utterance.next_window = utterance.next_window, utterance.next_window + self._hop
        return [self._span(utterance, start, start + self._lengths[-1], start + self._lengths[-1])]

    def close(self) -> list[Span | UtteranceEnd]:
        """End the open utterance, with a last window if enough of it has not been in one."""
        utterance, self._open = self._open, None
        if utterance is None:
            return []
        end = UtteranceEnd(self._voice_end - utterance.start)
        shortest, left = self._lengths[0], self._voice_end - utterance.covered
        if end.frames < shortest or left < shortest // 2:
            return [end]
        length = max(length for length in self._lengths if length <= max(left, shortest))
        stop = self._voice_end - max(left - length, 0) // 2
        return [self._span(utterance, stop - length, stop, self._voice_end), end]

    def skip(self, frames: int) -> None:
        """Move past audio that never came. Neither a window nor a pause reaches across it."""
        self.position += frames
        self._unbroken_since = self.position

    def _continue(self, level: float) -> _Utterance:
        utterance = self._open
        if utterance is None:
            start = max(self._unbroken_since, self.position - 1 - self._pre_roll)
            utterance = self._open = _Utterance(start, start, start)
        utterance.onset_levels.append(level)
        if len(utterance.onset_levels) > ONSET_FRAMES:
            utterance.loudest = max(utterance.loudest, utterance.onset_levels.popleft())
            if level > utterance.loudest + RESTART_RISE_DB:
                utterance.start = max(utterance.covered, self.position - ONSET_FRAMES)
                utterance.next_window = utterance.covered = utterance.start
                utterance.loudest = level
        return utterance

    def _note_pause(self) -> None:
        silence = self.position - 1 - self._voice_end
        if silence in PAUSE_FRAMES and self._voice_end > self._unbroken_since:
            self._pauses.append(silence)

    def _span(self, utterance: _Utterance, start: int, end: int, covered: int) -> Span:
        span = Span(start, end, covered - utterance.covered, tuple(self._pauses))
        utterance.covered = covered
        self._pauses.clear()
        return span

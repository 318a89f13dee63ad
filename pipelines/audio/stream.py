"""A live call's bytes in, cuts out."""

from ...models.telephone import SAMPLE_RATE
from .cutter import Cut, Cutter
from .decoding import AudioFormat, RawDecoder
from .settings import Segmentation


class StreamCutter:
    """Packets only pile up until a window could be due, so a 20 ms packet costs next to nothing."""

    def __init__(self, segmentation: Segmentation, audio_format: AudioFormat) -> None:
        self.cutter = Cutter(segmentation)
        self._decoder = RawDecoder(audio_format)
        self._held = bytearray()
        self._bytes_wanted = 0

    @property
    def format(self) -> AudioFormat:
        return self._decoder.format

    def write(self, payload: bytes) -> list[Cut]:
        self._held += payload
        return self._catch_up() if len(self._held) >= self._bytes_wanted else []

    def change_format(self, audio_format: AudioFormat) -> list[Cut]:
        cuts = self._catch_up(last=True)
        self._decoder, self._bytes_wanted = RawDecoder(audio_format), 0
        return cuts

    def prompt_vowel(self, *, prompted: bool) -> list[Cut]:
        cuts = self._catch_up()
        self.cutter.vowel_prompted = prompted
        return cuts

    def gap(self, seconds: float) -> list[Cut]:
        cuts = self._catch_up(last=True) + self.cutter.gap(round(seconds * SAMPLE_RATE))
        self._bytes_wanted = 0
        return cuts

    def flush(self) -> list[Cut]:
        return self._catch_up(last=True) + self.cutter.flush()

    def _catch_up(self, *, last: bool = False) -> list[Cut]:
        cuts = self.cutter.feed(self._decoder.decode(self._held, last=last))
        self._held.clear()
        self._bytes_wanted = self.cutter.samples_wanted * self.format.bytes_per_second // SAMPLE_RATE
        return cuts

"""The protocol of FreeSWITCH's two modules and of jambonz: a JSON frame about the call, then 16-bit samples."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from ...models.errors import InputError
from ...pipelines.screening.results import Reason
from .facts import Stated, json_object, read_as
from .signals import Begin, End, Signal

PROTOCOLS = ("audio.drachtio.org", "audio.jambonz.org")

SampleRate = Annotated[
    int,
    Field(ge=8000, le=192000),
    BeforeValidator(lambda rate: rate.replace("k", "000") if isinstance(rate, str) else rate),
]


class ForkParser:
    """Later text frames can withdraw consent, or describe the next call. Any others, such as DTMF, are ignored."""

    def __init__(self, describe: Callable[[Mapping[str, object]], Begin], mix_key: str) -> None:
        self._describe, self._mix_key = describe, mix_key
        self._current: Begin | None = None

    def text(self, frame: bytes) -> Sequence[Signal]:
        values = json_object(frame)
        if values is None:
            if self._current is None:
                raise InputError("The metadata must be a JSON object.")
            return ()
        if self._current is None or self._mix_key in values:
            begin = self._describe(values)
            if self._current is None or begin.facts.call_id != self._current.facts.call_id:
                self._current = begin
                return [begin]
        return [End(Reason.CONSENT_WITHDRAWN)] if read_as(Stated, values).consent is False else ()

    def binary(self, frame: bytes) -> Sequence[Signal]:
        return (frame,)

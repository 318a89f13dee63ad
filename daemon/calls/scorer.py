"""What turns windows into logits, wherever it runs."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from ...models.engine import Engine
from ...models.telephone import Floats, Pcm


class Scorer(Protocol):
    device: str
    precision: str

    @property
    def largest_batch(self) -> int: ...

    async def score(self, windows: Pcm) -> Floats: ...


class LocalScorer:
    """An engine on the device's one thread, away from the event loop."""

    def __init__(self, engine: Engine, thread: ThreadPoolExecutor) -> None:
        self.device, self.precision = engine.device, engine.precision
        self._engine = engine
        self._thread = thread

    @property
    def largest_batch(self) -> int:
        return self._engine.largest_batch

    async def score(self, windows: Pcm) -> Floats:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._engine.score, windows)

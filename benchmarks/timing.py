import statistics
import time
from collections.abc import Callable


def median_seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """After one run that is not timed."""

    def timed() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    work()
    return statistics.median(timed() for _ in range(repeats))

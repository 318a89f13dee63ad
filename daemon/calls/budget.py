"""Keeps a flood of live audio from starving the event loop."""

import time

MOST_SECONDS = 1.0


class LoopBudget:
    """A timer renews it, so it runs out when the loop's own work keeps timers, such as the lease's, from running.

    It counts CPU time, so a machine that merely pauses sheds nothing.
    """

    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self._clock, self._cpu = time.monotonic(), time.thread_time()

    @property
    def is_spent(self) -> bool:
        # The clock is asked first, being the cheaper.
        return time.monotonic() - self._clock > MOST_SECONDS and time.thread_time() - self._cpu > MOST_SECONDS

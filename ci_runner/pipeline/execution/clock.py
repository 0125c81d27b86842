"""When a run has to stop: on a cancel, or in time to write its reports within the time budget."""

import math
import time
from collections.abc import Callable

from ci_runner.domain.status import Ending
from ci_runner.pipeline.protocol import RawResult, Stage

_REPORT_SHARE = 0.2
_REPORT_SECONDS = 15


class Clock:
    def __init__(self, budget: float | None, cancelled: Callable[[], bool]) -> None:
        self.cancelled = cancelled
        self._budget = budget or math.inf
        self._began = time.monotonic()
        self._closing = min(self._budget * _REPORT_SHARE, _REPORT_SECONDS)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def is_up(self, spare: float = 0.0) -> bool:
        """`spare` seconds are kept for later work, though never more than half of the budget."""
        return self.cancelled() or self.elapsed >= self._budget - self._closing - min(spare, self._budget / 2)

    def allowance(self) -> Callable[[], bool]:
        """Returns a function that tells whether a stopped run still has time for optional work."""
        end = time.monotonic() + min(self._closing / 4, 2.0)
        return lambda: time.monotonic() < end

    def interruption(self) -> RawResult:
        """The raw result of each case that was waiting or running when the run stopped."""
        if self.cancelled():
            return interruption("cancelled: the run was stopped before this case had ended")
        reason = f"over budget: the time budget of {self._budget:g} s ran out first"
        return interruption(reason).having(ending=Ending.NO_TIME)


def interruption(reason: str) -> RawResult:
    return RawResult(ending=Ending.CANCELLED, stage=Stage.BUILD, reason=reason)

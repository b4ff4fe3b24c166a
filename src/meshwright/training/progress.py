"""Reports on a long run of steps."""

import logging
import time
from datetime import timedelta

logger = logging.getLogger(__name__)

_REPORT_SECONDS = 30


class Progress:
    """Of `total` steps, of which those before the `first` were taken by an earlier run."""

    def __init__(self, stage: str, total: int, first: int = 0) -> None:
        self._stage, self._total, self._first = stage, total, first
        self._started = self._reported = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() >= self._reported + _REPORT_SECONDS

    def seconds_a_step(self, done: int) -> float:
        # Windows's clock may not have ticked yet.
        return max(time.monotonic() - self._started, 1e-3) / (done - self._first)

    def report(self, done: int, *details: str) -> None:
        self._reported = time.monotonic()
        left = timedelta(seconds=round(self.seconds_a_step(done) * (self._total - done)))
        figures = [f"{100 * done // self._total}%", *details, f"{left} left"]
        logger.info("%s: %s", self._stage, ", ".join(figures))

"""Progress lines for long steps."""

import logging
import time
from typing import NamedTuple

LOG = logging.getLogger("seqmill")
LOG_HEADING = "The log of a seqmill job"
SECONDS_BETWEEN_LINES = 5.0
LEAST_SHARE_FOR_AN_ESTIMATE = 0.05
# Set by a run that draws progress bars so that jobs print no lines over them.
QUIET_JOBS_VARIABLE = "SEQMILL_PROGRESS_ONLY_TO_LOG"


class Status(NamedTuple):
    """How far a task is. Each line that `Progress` logs carries this as `status`."""

    share: float
    time_left: str  # in words, or "" while it is too early to tell


class Progress:
    """Logs a task's progress every few seconds. A short task logs nothing."""

    def __init__(self, unit: str, total: int) -> None:
        self.unit = unit
        self.total = max(total, 1)
        self.done = 0
        self._last_line = time.monotonic()
        self._last_done = 0

    def advance(self, amount: int) -> None:
        self.update(self.done + amount)

    def update(self, done: int, detail: str = "") -> None:
        self.done = done
        elapsed = time.monotonic() - self._last_line
        if elapsed < SECONDS_BETWEEN_LINES or done <= self._last_done:
            return
        # The latest rate, since early merges cost far more than late ones.
        left = max(self.total - done, 0) * elapsed / (done - self._last_done)
        share = done / self.total
        # A task's start may be all compiling, or a file's first block.
        is_under_way = self._last_done and share >= LEAST_SHARE_FOR_AN_ESTIMATE
        status = Status(share, f"about {_duration(left)} left" if is_under_way else "")
        line = f"{detail}{done:,} of {self.total:,} {self.unit} ({share:.0%})"
        LOG.info(", ".join(filter(None, (line, status.time_left))), extra={"status": status})
        self._last_line += elapsed
        self._last_done = done


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"

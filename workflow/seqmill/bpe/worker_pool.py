"""The threads that run the trainer's kernels."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import TypeVar

Result = TypeVar("Result")

_SECONDS_BETWEEN_REPORTS = 0.5


class WorkerPool(ThreadPoolExecutor):
    """Runs jobs side by side. The calling thread stays free to report progress."""

    def __init__(self, threads: int, report: Callable[[], None]) -> None:
        super().__init__(threads)
        self.threads = threads
        self._report = report

    def run(self, jobs: Iterable[Callable[[], Result]]) -> list[Result]:
        futures = [self.submit(job) for job in jobs]
        while wait(futures, _SECONDS_BETWEEN_REPORTS).not_done:
            self._report()
        self._report()
        return [future.result() for future in futures]

    def split_range(self, length: int, max_chunks: int | None = None) -> list[tuple[int, int]]:
        """`range(length)` cut into a (start, stop) for each thread, or `max_chunks` if fewer."""
        count = self.threads if max_chunks is None else max(1, min(self.threads, max_chunks))
        return list(pairwise(length * i // count for i in range(count + 1)))

"""The threads that run the trainer's kernels."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_BETWEEN_REPORTS = 0.5


class WorkerPool(ThreadPoolExecutor):
    """A thread pool that calls `report`, on the caller's thread, while the caller waits."""

    def __init__(self, threads: int, report: Callable[[], None]) -> None:
        super().__init__(threads)
        self.threads = threads
        self._report = report

    def run(self, jobs: Iterable[Callable[[], Result]]) -> list[Result]:
        """Run the jobs in parallel, and return their results in order."""
        futures = [self.submit(job) for job in jobs]
        while wait(futures, _SECONDS_BETWEEN_REPORTS).not_done:
            self._report()
        self._report()
        return [future.result() for future in futures]

    def each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, but it takes an item only when a thread will soon be free for it."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self.submit(function, item))
            if len(pending) > self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def split_range(self, length: int, max_chunks: int | None = None) -> list[tuple[int, int]]:
        """Cut `range(length)` into a (start, stop) for each thread, but at most `max_chunks`."""
        count = self.threads if max_chunks is None else max(1, min(self.threads, max_chunks))
        return list(pairwise(length * i // count for i in range(count + 1)))

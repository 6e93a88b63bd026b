"""Collecting what a job's code reports along the way, such as its warnings, for its receipt."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Recorder(Generic[Item]):
    def __init__(self) -> None:
        self._recordings: list[list[Item]] = []

    @contextmanager
    def recording(self) -> Iterator[list[Item]]:
        """Give a list that collects all that is added within the block."""
        self._recordings.append([])
        try:
            yield self._recordings[-1]
        finally:
            self._recordings.pop()

    def add(self, items: Iterable[Item]) -> None:
        """Add items to the innermost recording. Outside a recording, do nothing."""
        if self._recordings:
            self._recordings[-1].extend(items)

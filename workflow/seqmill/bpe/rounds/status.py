"""How far training in rounds has got, and reporting that to the caller."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from seqmill.base.arrays import Array
from seqmill.bpe.vocabulary import MadeTokens

MERGING, RESUMING = "merging", "resuming"  # tasks that do not read the stream

# Takes the round, its task, the merges so far, the tokens that the task has read, and their total.
Report = Callable[[int, str, int, int, int], None]


@dataclass
class Status:
    """The current round and task, and how much of the stream that task has read."""

    callback: Report
    vocabulary: MadeTokens
    first_merged: int
    stream_length: int  # in tokens; an estimate until the stream is first read
    round: int = 1
    task: str = ""
    tokens_read: int = 0

    def start(self, task: str) -> None:
        self.task, self.tokens_read = task, 0
        self.report()

    def track(self, blocks: Iterable[Array]) -> Iterator[Array]:
        """Yield the blocks, and report each as read once the next is asked for."""
        for block in blocks:
            yield block
            self.tokens_read += len(block)
            self.report()

    def start_reading(self, task: str, blocks: Iterable[Array]) -> Iterator[Array]:
        self.start(task)
        return self.track(blocks)

    def report(self) -> None:
        merges = self.vocabulary.next_id - self.first_merged
        read = min(self.tokens_read, self.stream_length)
        self.callback(self.round, self.task, merges, read, self.stream_length)

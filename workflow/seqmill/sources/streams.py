"""Reading a dataset's file from start to end, with progress."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import Self

from seqmill.base.errors import SeqmillError
from seqmill.base.progress import Progress
from seqmill.base.user_files.decoding import BYTE_ORDER_MARK, open_binary, open_text
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TableKeys
from seqmill.sources.base import LONGEST_TEXT, Batch, ReadState

FIRST_BLOCK, LARGEST_BLOCK = 1 << 13, 1 << 21  # characters
_LINE = re.compile(r".*\n|.+")


def blocks(infile: InputFile, size: int, progress: Progress | None) -> Iterator[bytes]:
    """Yield a file's decompressed content in blocks of up to `size` bytes, and report progress."""
    before = progress.done if progress else 0
    unpacked_bytes = 0
    with open_binary(infile.path) as (content, file):
        while block := content.read(size):
            yield block
            unpacked_bytes += len(block)
            if progress:
                detail = f"{infile.name}: {unpacked_bytes:,} symbols read, "
                progress.update(before + file.tell(), detail)


class Lines:
    """A file's lines, decoded with the dataset's `encoding`. `count` is how many it has given."""

    def __init__(self, infile: InputFile, state: ReadState[TableKeys]) -> None:
        self.count, self._path = 0, infile.path
        self._blocks = _text_blocks(infile, state)
        self._waiting: deque[str] = deque()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if not self._waiting:
            self._waiting.extend(_LINE.findall(next(self._blocks)))
        self.count += 1
        if len(line := self._waiting.popleft()) > LONGEST_TEXT + 1:
            raise SeqmillError(
                f"{self._path}, line {self.count:,}: the limit is {LONGEST_TEXT:,} characters."
            )
        # Each of the files that were joined into one may have brought a byte-order mark.
        return line.removeprefix(BYTE_ORDER_MARK)

    def offered(self, take: Callable[[str, int], Batch | None]) -> Iterator[Batch]:
        """At the end of a block of lines, offer the next blocks to `take`, until it refuses one."""
        while not self._waiting and (text := next(self._blocks, "")):
            if len(text) <= LONGEST_TEXT and (batch := take(text, self.count + 1)):
                self.count += len(batch.records)
                yield batch
            else:
                self._waiting.extend(_LINE.findall(text))


def _text_blocks(infile: InputFile, state: ReadState[TableKeys]) -> Iterator[str]:
    """Yield blocks of whole lines, small ones first, and report progress."""
    before, size = state.progress.done, FIRST_BLOCK
    with open_text(infile.path, state.options.encoding) as (text, file):
        while block := text.read(size):
            yield block if block[-1] == "\n" else block + text.readline(LONGEST_TEXT + 2)
            state.progress.update(before + file.tell())
            size = min(2 * size, LARGEST_BLOCK)

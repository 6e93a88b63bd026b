"""Reading a dataset's file from start to end, with progress."""

from collections.abc import Iterator

from seqmill.base.errors import SeqmillError
from seqmill.base.progress import Progress
from seqmill.base.user_files.decoding import BYTE_ORDER_MARK, open_binary, open_text
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TableKeys
from seqmill.sources.base import LONGEST_TEXT, ReadState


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


def lines(infile: InputFile, state: ReadState[TableKeys]) -> Iterator[str]:
    """Yield a file's lines, decoded with the dataset's `encoding`, and report progress."""
    before = state.progress.done
    with open_text(infile.path, state.options.encoding) as (text, file):
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_TEXT + 2), ""), 1):
            if len(line) > LONGEST_TEXT + 1:
                raise SeqmillError(
                    f"{infile.path}, line {number:,}: the limit is {LONGEST_TEXT:,} characters."
                )
            if number % 4096 == 0:
                state.progress.update(before + file.tell())
            # Each of the files that were joined into one may have brought a byte-order mark.
            yield line.removeprefix(BYTE_ORDER_MARK)

"""Reading a file from start to end, compressed or not."""

import codecs
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from xopen import xopen

from seqmill.base.errors import SeqmillError
from seqmill.base.progress import Progress
from seqmill.sources.base import LONGEST_TEXT, InputFile, ReadState

# Each decompressor has an error class of its own, and not every machine has them all.
_DECOMPRESSORS = ("zlib", "isal", "igzip", "gzip", "lzma", "zstd")
_BGZIP_BLOCK = re.compile(
    rb"\x1f\x8b\x08\x04.{6}\x06\x00BC\x02\x00(..)", re.DOTALL
)  # with its size
_BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


@contextmanager
def open_binary(infile: InputFile) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Open a file that may be compressed, as (its decompressed content, the raw file).

    The raw file's position tells the progress.
    """
    try:
        _require_bgzip_end(infile.path)
        with Path(infile.path).open("rb") as file, xopen(file, "rb", threads=0) as content:
            yield content, file
    except EOFError as error:
        raise SeqmillError(
            f"{infile.path}: the compressed file is truncated. Copy or download it again."
        ) from error
    except Exception as error:
        if isinstance(error, OSError | zlib.error) or any(
            name in type(error).__module__ for name in _DECOMPRESSORS
        ):
            raise SeqmillError(f"{infile.path}: cannot read the file: {error}") from error
        raise


def _require_bgzip_end(path: str) -> None:
    """A bgzip file that was cut between blocks is valid gzip, but lacks its empty last block."""
    with Path(path).open("rb") as file:
        if not _BGZIP_BLOCK.match(file.read(18)):
            return
        size = file.seek(0, io.SEEK_END)
        file.seek(max(size - len(_BGZIP_END), 0))
        if file.read() == _BGZIP_END:
            return
        start = 0
        while start < size:
            file.seek(start)
            if not (block := _BGZIP_BLOCK.match(file.read(18))):
                return  # plain gzip was joined to it, which reports its own truncation
            start += int.from_bytes(block[1], "little") + 1
    raise SeqmillError(
        f"{path}: this bgzip file lacks its end block, so it is truncated. Copy or download it "
        "again."
    )


def blocks(infile: InputFile, size: int, progress: Progress | None) -> Iterator[bytes]:
    """Yield a file's decompressed content in blocks of up to `size` bytes, and report progress."""
    before = progress.done if progress else 0
    unpacked_bytes = 0
    with open_binary(infile) as (content, file):
        while block := content.read(size):
            yield block
            unpacked_bytes += len(block)
            if progress:
                detail = f"{infile.name}: {unpacked_bytes:,} symbols read, "
                progress.update(before + file.tell(), detail)


@contextmanager
def open_text(infile: InputFile, encoding: str) -> Iterator[tuple[TextIO, BinaryIO]]:
    """Open a file as `open_binary` does, but as text, in which every line ends with a line feed."""
    with open_binary(infile) as (content, file):
        try:
            yield io.TextIOWrapper(content, encoding), file
        except UnicodeError as error:
            raise SeqmillError(
                f"{infile.path}{_undecodable_place(infile, encoding)}: this is not {encoding} "
                "text. Give the file's encoding with the dataset's `encoding` key, such as "
                "`encoding: cp1252`, `latin-1` or `utf-16`."
            ) from error


def lines(infile: InputFile, state: ReadState) -> Iterator[str]:
    """Yield a file's lines, decoded with the dataset's `encoding`, and report progress."""
    before = state.progress.done
    with open_text(infile, state.options["encoding"]) as (text, file):
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_TEXT + 2), ""), 1):
            if len(line) > LONGEST_TEXT + 1:
                raise SeqmillError(
                    f"{infile.path}, line {number:,}: the limit is {LONGEST_TEXT:,} characters."
                )
            if number % 4096 == 0:
                state.progress.update(before + file.tell())
            # Each of the files that were joined into one may have brought a byte-order mark.
            yield line.removeprefix("\ufeff")


def _undecodable_place(infile: InputFile, encoding: str) -> str:
    """Find where a file fails to decode, as text for a message: `, line 7 (byte 0xe9)`.

    Text is decoded ahead of its reader, so the line is found by reading again.
    """
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for block in blocks(infile, 1 << 16, None):
            line += decoder.decode(block).count("\n")
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        return f", line {line:,} (byte 0x{error.object[error.start]:02x})"
    except UnicodeError:
        return ""
    return ", at its end"

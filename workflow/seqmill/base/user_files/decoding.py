"""Opening users' files, compressed or not, and decoding their text.

Text is UTF-8, unless a dataset's `encoding` says otherwise. Nothing is guessed.
"""

import codecs
import io
import re
import shlex
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import repeat
from pathlib import Path
from typing import BinaryIO, TextIO

from seqmill.base.errors import SeqmillError

BYTE_ORDER_MARK = "\ufeff"
# For files with free-text notes, which published genomes have in Latin-1. Such a byte becomes
# `\xe9`, so that it stops no run, and names that differ in it stay apart.
ESCAPE_STRAY_BYTES = "backslashreplace"
_UNDECODABLE = "\udc00"  # half a surrogate pair, which no valid text holds
codecs.register_error("seqmill.mark", lambda error: (_UNDECODABLE, error.end))

# Each decompressor has an error class of its own, and not every machine has them all.
_DECOMPRESSORS = ("zlib", "isal", "igzip", "gzip", "lzma", "zstd")
# The start of a block, up to its size.
_BGZIP_BLOCK = re.compile(rb"\x1f\x8b\x08\x04.{6}\x06\x00BC\x02\x00(..)", re.DOTALL)
_BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


@contextmanager
def open_binary(path: str | Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Open a file that may be compressed, as (its decompressed content, the raw file).

    The raw file's position tells the progress.
    """
    from xopen import xopen  # late, so that a config loads where only Snakemake is installed

    try:
        _require_bgzip_end(path)
        with Path(path).open("rb") as file, xopen(file, "rb", threads=0) as content:
            yield content, file
    except EOFError as error:
        raise SeqmillError(
            f"{path}: the compressed file is truncated. Copy or download it again."
        ) from error
    except Exception as error:
        if isinstance(error, OSError | zlib.error) or any(
            name in type(error).__module__ for name in _DECOMPRESSORS
        ):
            raise SeqmillError(f"{path}: cannot read the file: {error}") from error
        raise


def _require_bgzip_end(path: str | Path) -> None:
    """Raise if a bgzip file lacks its last block. Cut between blocks, it is still valid gzip."""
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


@contextmanager
def open_text(
    path: str | Path, encoding: str | None = None, errors: str = "strict"
) -> Iterator[tuple[TextIO, BinaryIO]]:
    """Open a file as `open_binary` does, but as text in which every line end is a line feed.

    `encoding` is the dataset's key. Files that have no such key leave it out, and are UTF-8.
    """
    with open_binary(path) as (content, file):
        try:
            yield io.TextIOWrapper(content, encoding or "utf-8", errors), file
        except UnicodeError as error:
            raise _not_text(path, _undecodable_line(path, encoding), error, encoding) from error


def read_lines(path: str | Path) -> Iterator[str]:
    """Yield a UTF-8 file's lines without byte-order marks, of which joined files have several."""
    with open_text(path) as (text, _):
        yield from map(str.removeprefix, text, repeat(BYTE_ORDER_MARK))


def read_text(path: str | Path) -> str:
    """Return the whole of a UTF-8 file, without its byte-order mark."""
    with open_text(path) as (text, _):
        return text.read().removeprefix(BYTE_ORDER_MARK)


def decode(data: bytes, path: str | Path, line: int = 1) -> str:
    """Decode UTF-8 that was already read from a file, where it starts on this `line`."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line += len(data[: error.start + 1].splitlines()) - 1
        raise _not_text(path, line, error, None) from error


def _undecodable_line(path: str | Path, encoding: str | None) -> int:
    """Read a file again to find the line that failed, since text is decoded ahead of its reader."""
    line = 1
    # UTF-16 without a byte-order mark fails at once, whatever is done about errors.
    with open_binary(path) as (content, _), suppress(UnicodeError):
        text = io.TextIOWrapper(content, encoding or "utf-8", "seqmill.mark")
        while block := text.read(1 << 16):
            before, found, _rest = block.partition(_UNDECODABLE)
            line += before.count("\n")
            if found:
                break
    return line


def _not_text(
    path: str | Path, line: int, error: UnicodeError, encoding: str | None
) -> SeqmillError:
    """Return the error for a file that cannot be decoded, with advice on how to fix it."""
    byte = ""
    if isinstance(error, UnicodeDecodeError):
        byte = f" (byte 0x{error.object[error.start]:02x})"
    advice = (
        "Give the file's encoding with the dataset's `encoding` key, such as `encoding: cp1252`, "
        "`latin-1` or `utf-16`."
        if encoding
        else "Save it as plain text in UTF-8. Or unpack it if it is compressed, and convert it "
        "from its encoding, such as cp1252 or utf-16:\n"
        f"  iconv -f cp1252 -t utf-8 < {shlex.quote(str(path))} > {shlex.quote(f'{path}.utf8')}"
    )
    return SeqmillError(
        f"{path}, line {line:,}{byte}: this is not {encoding or 'utf-8'} text. {advice}"
    )

"""Reading a file from start to end, compressed or not."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from seqmill.errors import SeqmillError
from seqmill.progress import Progress
from seqmill.sources.base import Stretch

# Each decompressor has an error class of its own, and not every machine has them all.
_DECOMPRESSORS = ("zlib", "isal", "igzip", "gzip", "lzma", "zstd")


@contextmanager
def unpacked(stretch: Stretch) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The file's content, and the file itself, whose position tells the progress."""
    try:
        with Path(stretch.path).open("rb") as file, xopen(file, "rb", threads=0) as content:
            yield content, file
    except EOFError as error:
        raise SeqmillError(
            f"{stretch.path}: the compressed file is truncated. Copy or download it again."
        ) from error
    except Exception as error:
        if isinstance(error, OSError | zlib.error) or any(
            name in type(error).__module__ for name in _DECOMPRESSORS
        ):
            raise SeqmillError(f"{stretch.path}: cannot read the file: {error}") from error
        raise


def blocks(stretch: Stretch, size: int, progress: Progress | None) -> Iterator[bytes]:
    before = progress.done if progress else 0
    unpacked_bytes = 0
    with unpacked(stretch) as (content, file):
        while block := content.read(size):
            yield block
            unpacked_bytes += len(block)
            if progress:
                detail = f"{stretch.name}: {unpacked_bytes:,} symbols read, "
                progress.update(before + file.tell(), detail)

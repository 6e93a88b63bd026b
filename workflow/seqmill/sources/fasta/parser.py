"""FASTA as a stream, in which not even one record has to fit in memory."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from seqmill.base.errors import SeqmillError

LONGEST_HEADER = 1 << 20
_LINE_END = re.compile(rb"[\r\n]")
_COMMENTS = re.compile(rb"(?:\s*[;#][^\r\n]*)*\s*")


class Header(NamedTuple):
    """A record's `>` line. Both `line` and the record's `number` count from 1."""

    line: int
    name: str  # the first word, which may be missing
    number: int
    mid_line: bool = False  # as where a file with no final line end was joined to the next


def parse(path: str, blocks: Iterable[bytes]) -> Iterator[tuple[Header, Iterator[bytes]]]:
    """Parse a file's blocks into (header, the record's letters in pieces of any size).

    Read a record's pieces before taking the next header. `path` is for error messages.
    """
    for header, pieces in groupby(_sequence_pieces(path, iter(blocks)), key=itemgetter(0)):
        yield header, map(itemgetter(1), pieces)


def _sequence_pieces(path: str, blocks: Iterator[bytes]) -> Iterator[tuple[Header, bytes]]:
    """Yield each run of letters, without white space, with the header of its record."""
    opening, line = _skip_to_first_header(path, blocks)
    header = Header(0, "", 0)
    unfinished = b""  # a header line that the last block cut
    mid_line = False
    for block in chain([opening], blocks, [b"\n"]) if opening else []:
        block, unfinished, position = unfinished + block, b"", 0
        while True:
            mark = block.find(b">", position)
            letters = block[position:] if mark < 0 else block[position:mark]
            # Files that were joined may each have brought a byte-order mark.
            if letters := letters.removesuffix(codecs.BOM_UTF8):
                mid_line = not letters[-1:].isspace()
                unbroken = letters.replace(b"\n", b"")
                line += len(letters) - len(unbroken)
                yield header, _without_spaces(unbroken)
            if mark < 0:
                break
            if not (end := _LINE_END.search(block, mark)):
                unfinished = block[mark:]
                if len(unfinished) > LONGEST_HEADER:
                    raise SeqmillError(f"{path}, line {line:,}: the header is over 1 MB long.")
                break
            position = end.start()
            words = block[mark + 1 : position].split(maxsplit=1)
            name = words[0].decode(errors="replace") if words else ""
            header = Header(line, name, header.number + 1, mid_line)


def _without_spaces(letters: bytes) -> bytes:
    for space in (b"\r", b" ", b"\t"):
        letters = letters.replace(space, b"")
    return letters


def _skip_to_first_header(path: str, blocks: Iterator[bytes]) -> tuple[bytes, int]:
    """Skip any comments at the top. Return the bytes read from the first `>` on, and its line."""
    opening = b""
    for block in blocks:
        opening += block
        if b">" in block or len(opening) > LONGEST_HEADER:
            break
    opening = opening.removeprefix(codecs.BOM_UTF8)
    comments = _COMMENTS.match(opening)
    start = comments.end() if comments else 0
    line = opening.count(b"\n", 0, start) + 1
    if opening[start : start + 1] in (b">", b""):
        return opening[start:], line
    if opening.startswith(b"@", start):
        cause = "this is FASTQ, not FASTA. Convert it first, with `seqkit fq2fa` for example."
    elif opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        cause = "the file is in UTF-16. Save it as UTF-8."
    else:
        found = opening[start : start + 30].splitlines()[0].decode(errors="replace")
        cause = f"FASTA starts with a '>' header, but this file starts with {found!r}."
    raise SeqmillError(f"{path}, line {line:,}: {cause}")

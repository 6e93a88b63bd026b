"""A streaming FASTA parser: not even one record has to fit in memory."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import ESCAPE_STRAY_BYTES, decode
from seqmill.sources.spaced_kmers import surely_overlap

LONGEST_HEADER = 1 << 20
_LINE_END = re.compile(rb"[\r\n]")
_COMMENT_LINE = re.compile(rb"([\r\n])(?:\xef\xbb\xbf)?[ \t]*[;#][^\r\n]*")


class Header(NamedTuple):
    """A record's `>` line. Both `line` and the record's `number` count from 1."""

    line: int
    name: str  # the first word, which may be missing
    number: int
    description: str = ""  # what follows the name
    mid_line: bool = False  # as where a file with no final line end was joined to the next


def parse(path: str, blocks: Iterable[bytes]) -> Iterator[tuple[Header, Iterator[bytes]]]:
    """Parse a file's blocks into (header, the record's letters in pieces of any size).

    Read a record's pieces before taking the next header. `path` is for error messages.
    """
    for header, pieces in groupby(
        _sequence_pieces(path, _without_comments(blocks)), key=itemgetter(0)
    ):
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
                if b" " in letters:
                    _refuse_spaced_kmers(path, line, letters)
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
            name = words[0].decode(errors=ESCAPE_STRAY_BYTES) if words else ""
            description = words[1].strip().decode(errors=ESCAPE_STRAY_BYTES) if words[1:] else ""
            header = Header(line, name, header.number + 1, description, mid_line)


def _without_comments(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Blank each line that starts with `;` or `#`, wherever the blocks were cut."""
    before = b"\n"  # stands for the line so far: its start, a comment, or any other
    for block in blocks:
        text = before + block if before == b"\n#" or b";" in block or b"#" in block else None
        ending = text or block
        last_break = max(ending.rfind(b"\n"), ending.rfind(b"\r"))
        last_line = ending[last_break:] if last_break >= 0 else before + block[:100]
        if _COMMENT_LINE.match(last_line):
            before = b"\n#"
        else:
            before = b"A" if last_line.replace(codecs.BOM_UTF8, b"").strip() else b"\n"
        yield _COMMENT_LINE.sub(rb"\1", text)[1:] if text else block


def _refuse_spaced_kmers(path: str, line: int, letters: bytes) -> None:
    first_line = letters.lstrip()[:2000].splitlines()[:1]
    if surely_overlap(b"".join(first_line).decode(errors="replace").split()[:100]):
        raise SeqmillError(
            f"{path}, near line {line:,}: these are overlapping k-mers between spaces, which FASTA "
            "would join into a longer sequence. Save them as a table, or as text with one a line."
        )


def _without_spaces(letters: bytes) -> bytes:
    for space in (b"\r", b" ", b"\t"):
        letters = letters.replace(space, b"")
    return letters


def _skip_to_first_header(path: str, blocks: Iterator[bytes]) -> tuple[bytes, int]:
    """Skip empty lines at the top. Return the bytes read from the first `>` on, and its line."""
    opening = b""
    for block in blocks:
        opening += block
        if b">" in block or len(opening) > LONGEST_HEADER:
            break
    opening = opening.removeprefix(codecs.BOM_UTF8)
    start = len(opening) - len(opening.lstrip())
    line = opening.count(b"\n", 0, start) + 1
    if opening[start : start + 1] in (b">", b""):
        return opening[start:], line
    if opening.startswith(b"@", start):
        cause = "this is FASTQ, not FASTA. Convert it first, with `seqkit fq2fa` for example."
    else:
        found = decode(opening[start:].splitlines()[0], path, line)[:30]
        cause = f"FASTA starts with a '>' header, but this file starts with {found!r}."
    raise SeqmillError(f"{path}, line {line:,}: {cause}")

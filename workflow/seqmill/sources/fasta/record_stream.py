"""Streaming a FASTA file's records, with warnings about the file as a whole."""

import re
from collections.abc import Iterator

from seqmill.base.errors import SeqmillError, count_of, warn
from seqmill.base.progress import Progress
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.sources import streams
from seqmill.sources.base import LARGEST_BATCH, ReadState
from seqmill.sources.fasta import parser
from seqmill.sources.fasta.parser import Header

REMEMBERED_NAMES = 200_000  # to find repeats among, so that memory has a bound


def record_name(header: Header, file_name: str) -> str:
    return header.name or f"{file_name}:{header.line}"


def records_of(
    infile: InputFile, options: FastaKeys, progress: Progress | None
) -> Iterator[tuple[Header, Iterator[bytes]]]:
    """Yield each header with its record's letters, in pieces."""
    blocks = streams.blocks(infile, LARGEST_BATCH // 2, progress)
    for header, pieces in parser.parse(infile.path, blocks):
        yield header, _without_stop(pieces) if options.alphabet == "protein" else pieces


def checked_records(
    infile: InputFile, state: ReadState[FastaKeys]
) -> Iterator[tuple[Header, Iterator[bytes]]]:
    """Yield what `records_of` does, then warn of repeated names and of a header in mid-line."""
    seen: set[str] = set()
    letters = re.compile("[ACGTUNacgtun]*" if state.options.alphabet == "dna" else r"[A-Z]*\*?")
    repeats, example, mid_line = 0, "", None
    for header, pieces in records_of(infile, state.options, state.progress):
        if header.name in seen:
            repeats, example = repeats + 1, example or header.name
        elif header.name and len(seen) < REMEMBERED_NAMES:
            seen.add(header.name)
        if header.mid_line and not header.description and letters.fullmatch(header.name):
            raise SeqmillError(
                f"{infile.path}, line {header.line:,}: a '>' stands among the letters. Take it out "
                "or, if a record starts there, put it on a new line."
            )
        mid_line = mid_line or (header if header.mid_line else None)
        yield header, pieces
    if mid_line:
        warn(
            f"{infile.path}, line {mid_line.line:,}: a '>' after letters starts the record "
            f"'{mid_line.name[:60]}'. That is right only if files were joined there."
        )
    if repeats:
        state.counts["repeated_names"] += repeats
        warn(
            f"{infile.path}: {count_of(repeats, 'record repeats', 'records repeat')} an "
            f"earlier one's name, such as '{example}'. All are kept, so their rows' ids "
            "repeat too."
        )


def _without_stop(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Drop the `*` that ends a translated protein."""
    last = b""
    for piece in filter(None, pieces):
        yield last
        last = piece
    yield last.removesuffix(b"*")

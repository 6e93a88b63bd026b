"""The `fasta` source: whole records, or windows cut from them."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError, count_of, warn
from seqmill.base.progress import Progress
from seqmill.config.registry import Settings
from seqmill.data.alphabets import ALPHABETS
from seqmill.data.records import Records
from seqmill.sources import streams
from seqmill.sources.base import (
    LARGEST_BATCH,
    LONGEST_RECORD,
    Batch,
    InputFile,
    ReadState,
    Windows,
)
from seqmill.sources.fasta import parser
from seqmill.sources.fasta.header_fields import HeaderFields
from seqmill.sources.fasta.parser import Header

REMEMBERED_NAMES = 200_000


@dataclass
class _BatchBuilder:
    """Collects whole records, or windows, until they make a batch."""

    letters: bytearray = field(default_factory=bytearray)
    ends: list[int] = field(default_factory=lambda: [0])
    headers: list[Header] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    header_bytes: int = 0

    def add(self, header: Header, start: int, pieces: Iterable[bytes | bytearray]) -> bool:
        """Add a record or a window, and tell whether it was within the limit on length."""
        for piece in pieces:
            self.letters += piece
            if len(self.letters) - self.ends[-1] > LONGEST_RECORD:
                return False
        self.ends.append(len(self.letters))
        self.headers.append(header)
        self.starts.append(start)
        self.header_bytes += 1 + 4 * len(header.description)
        return True

    def batch(self, file_name: str, windowed: bool, digests: list[bytes] | None) -> Batch:
        sequence = Ragged(np.frombuffer(self.letters, np.uint8), np.array(self.ends))
        headers = self.headers
        origins = [header.name or f"{file_name}:{header.line}" for header in headers]

        def place(index: int) -> str:
            record = f"record '{origins[index]}' (line {headers[index].line:,})"
            return f"{record}, window {names[index]}" if windowed else record

        if not windowed:
            return Batch(Records.whole(Ragged.of_strings(origins), sequence), place)
        names = [
            f"{origin}:{start}-{start + length}"
            for origin, start, length in zip(
                origins, self.starts, sequence.lengths.tolist(), strict=True
            )
        ]
        numbers = [header.number for header in headers]
        windows = Windows(
            origins,
            np.array(numbers),
            np.array(self.starts),
            None if digests is None else [digests[number - 1] for number in numbers],
        )
        return Batch(Records.whole(Ragged.of_strings(names), sequence), place, windows=windows)


@dataclass
class _Names:
    """Finds repeated names. It remembers only the first ones, so that memory has a bound."""

    seen: set[str] = field(default_factory=set)
    repeats: int = 0
    example: str = ""

    def note(self, name: str) -> None:
        if name in self.seen:
            self.repeats += 1
            self.example = self.example or name
        elif name and len(self.seen) < REMEMBERED_NAMES:
            self.seen.add(name)


def read(infile: InputFile, state: ReadState) -> Iterator[Batch]:
    options = state.options
    window = options["window"]
    # A record gets its split before it is cut, so its hash takes a pass of its own.
    by_hash = window and options["split"] and options["split"]["fractions"]
    digests = _digests(infile, options) if by_hash else None

    builder, names, fields = _BatchBuilder(), _Names(), HeaderFields(infile, state)

    def finish(builder: _BatchBuilder) -> Batch:
        return fields.add_to(builder.batch(infile.name, bool(window), digests), builder.headers)

    mid_line = None
    for header, pieces in _records(infile, options, state.progress):
        cuts = _windows(pieces, window, options["stride"] or window) if window else [(0, pieces)]
        names.note(header.name)
        mid_line = mid_line or (header if header.mid_line else None)
        for start, letters in cuts:
            if not builder.add(header, start, letters):
                raise SeqmillError(
                    f"{infile.path}, record '{header.name}' (line {header.line:,}): the limit is "
                    f"{LONGEST_RECORD:,} letters. Cut longer records with `window`."
                )
            if len(builder.letters) + builder.header_bytes >= state.batch_size:
                yield finish(builder)
                builder = _BatchBuilder()
    if builder.headers:
        yield finish(builder)
    fields.check_whole_file()
    if mid_line:
        warn(
            f"{infile.path}, line {mid_line.line:,}: a '>' after letters starts the record "
            f"'{mid_line.name[:60]}'. That is right only if files were joined there."
        )
    if names.repeats:
        state.counts["repeated_names"] += names.repeats
        warn(
            f"{infile.path}: {count_of(names.repeats, 'record repeats', 'records repeat')} an "
            f"earlier one's name, such as '{names.example}'. All are kept, so their rows' ids "
            "repeat too."
        )


def _records(
    infile: InputFile, options: Settings, progress: Progress | None
) -> Iterator[tuple[Header, Iterator[bytes]]]:
    blocks = streams.blocks(infile, LARGEST_BATCH // 2, progress)
    for header, pieces in parser.parse(infile.path, blocks):
        yield header, _without_stop(pieces) if options["alphabet"] == "protein" else pieces


def _without_stop(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Drop the `*` that ends a translated protein."""
    last = b""
    for piece in filter(None, pieces):
        yield last
        last = piece
    yield last.removesuffix(b"*")


def _digests(infile: InputFile, options: Settings) -> list[bytes]:
    table = ALPHABETS[options["alphabet"]].table
    digests = []
    for _, pieces in _records(infile, options, None):
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece.translate(table))
        digests.append(digest.digest())
    return digests


def _windows(
    pieces: Iterator[bytes], window: int, stride: int
) -> Iterator[tuple[int, Iterable[bytes | bytearray]]]:
    """Each window's start and letters. The one that reaches the record's end is the last."""
    held = bytearray()  # the record's letters from `held_from` on
    held_from = start = reached = 0
    for piece in pieces:
        held += piece
        while start + window <= held_from + len(held):
            yield start, [held[start - held_from : start - held_from + window]]
            reached = start + window
            start += stride
        done = min(start - held_from, len(held))
        del held[:done]
        held_from += done
    length = held_from + len(held)
    if max(start, reached) < length or length == 0:
        yield start, [held]

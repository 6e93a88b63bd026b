"""The `fasta` source: whole records, or windows cut from them."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.sources import growth
from seqmill.sources.base import LONGEST_RECORD, Batch, ReadState, Windows
from seqmill.sources.fasta.header_fields import parse_fields
from seqmill.sources.fasta.parser import Header
from seqmill.sources.fasta.record_fields import RecordFields
from seqmill.sources.fasta.record_stream import checked_records, record_name, records_of
from seqmill.store.alphabets import ALPHABETS
from seqmill.store.records import Records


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
        origins = [record_name(header, file_name) for header in headers]

        def place(index: int) -> str:
            record = f"record '{origins[index]}' (line {headers[index].line:,})"
            return f"{record}, window {names[index]}" if windowed else record

        starts, chrom = np.array(self.starts), Ragged.of_strings(origins)
        coordinates = np.column_stack((starts, starts + sequence.lengths, np.ones_like(starts)))
        records = Records.whole(chrom, sequence, chrom=chrom, coordinates=coordinates)
        if not windowed:
            return Batch(records, place)
        names = [
            f"{origin}:{start}-{end}"
            for origin, (start, end, _) in zip(origins, coordinates.tolist(), strict=True)
        ]
        numbers = [header.number for header in headers]
        windows = Windows(
            origins,
            np.array(numbers),
            starts,
            None if digests is None else [digests[number - 1] for number in numbers],
        )
        return Batch(replace(records, names=Ragged.of_strings(names)), place, windows=windows)


def read(infile: InputFile, state: ReadState[FastaKeys]) -> Iterator[Batch]:
    options = state.options
    window = options.window
    if window and window > growth.MOST_GROWTH * (options.stride or window):
        _require_little_growth(infile, state)
    # A record gets its split before it is cut, so its hash takes a pass of its own.
    by_hash = window and options.split.fractions and not options.split.groups
    digests = _digests(infile, options) if by_hash else None

    builder, fields = _BatchBuilder(), RecordFields(infile, state, "header")

    def finish(builder: _BatchBuilder) -> Batch:
        batch = builder.batch(infile.name, bool(window), digests)
        if not (fields.are_needed or any(header.description for header in builder.headers)):
            return batch
        return fields.add_to(
            batch, builder.headers, lambda header: parse_fields(header.description)
        )

    for header, pieces in checked_records(infile, state):
        cuts = _windows(pieces, window, options.stride or window) if window else [(0, pieces)]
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


def _require_little_growth(infile: InputFile, state: ReadState[FastaKeys]) -> None:
    """Read the records' lengths, and refuse windows that would multiply them past the limit."""
    wanted = (
        sum(map(len, pieces))
        for header, pieces in records_of(infile, state.options, None)
        if state.wants(record_name(header, infile.name))
    )
    lengths = np.fromiter(wanted, np.int64)
    letters = growth.letters_in_windows(lengths, state.options)
    growth.require_within_limit(infile.path, int(lengths.sum()), letters, state)


def _digests(infile: InputFile, options: FastaKeys) -> list[bytes]:
    table = ALPHABETS[options.alphabet].table
    digests = []
    for _, pieces in records_of(infile, options, None):
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece.translate(table))
        digests.append(digest.digest())
    return digests


def _windows(
    pieces: Iterator[bytes], window: int, stride: int
) -> Iterator[tuple[int, Iterable[bytes | bytearray]]]:
    """Yield each window's start and letters, up to the first that reaches the record's end."""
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

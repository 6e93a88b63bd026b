"""Reading a FASTA's records whole: a long one alone, and short ones in groups."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.sources.base import ReadState
from seqmill.sources.fasta.parser import Header
from seqmill.sources.fasta.record_stream import checked_records, record_name

RECORD_OVERHEAD = 100  # bytes that a record counts for in a group, besides its letters


@dataclass(frozen=True)
class Chromosomes:
    path: str
    headers: list[Header]
    names: list[str]
    letters: Ragged  # as in the file
    left_out: list[str]  # the names of those between them that the config does not want


def read_chromosomes(
    infile: InputFile, state: ReadState[FastaKeys], unique: bool
) -> Iterator[Chromosomes]:
    """Yield a FASTA's wanted records in groups. With `unique`, a repeated name is an error."""
    records, seen = checked_records(infile, state), set()
    ended = False
    while not ended:
        letters, bounds, headers, names, left_out = bytearray(), [0], [], [], []
        for header, pieces in records:
            name = record_name(header, infile.name)
            if not state.wants(name):
                state.counts["excluded_records"] += 1
                left_out.append(name)
                continue
            if name in seen:
                raise SeqmillError(
                    f"{infile.path}, line {header.line:,}: a second record is named '{name}', so "
                    "the other files could mean either."
                )
            seen.update([name] if unique else [])
            for piece in pieces:
                letters += piece
            bounds.append(len(letters))
            headers.append(header)
            names.append(name)
            if len(letters) + RECORD_OVERHEAD * len(names) >= state.batch_size:
                break
        else:
            ended = True
        yield Chromosomes(
            infile.path,
            headers,
            names,
            Ragged(np.frombuffer(letters, np.uint8), np.array(bounds)),
            left_out,
        )

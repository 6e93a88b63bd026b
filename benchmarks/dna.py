"""Reading and making DNA, without seqmill's help, so that equal results mean something."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from xopen import xopen

WINDOW = 10_000
LINE = 60
ACGT = np.frombuffer(b"ACGT", np.uint8)
# Relative lengths, much like a human's: the longest is 250 Mb of 3.1 Gb.
CHROMOSOME_SHARES = [254, *range(203, 48, -7)]
READINGS = bytes.maketrans(b"URYSWKMBDHV", b"T" + b"N" * 10)


@cache
def read_fasta(path: Path) -> list[bytes]:
    """Each record, in the letters A, C, G, T and N."""
    with xopen(path, "rb") as stream:
        entries = (b"\n" + stream.read()).split(b"\n>")[1:]
    records = (entry.partition(b"\n")[2].upper().translate(READINGS, b" \r\n") for entry in entries)
    return [record for record in records if record]


def write_fasta(path: Path, records: Iterable[bytes]) -> Path:
    with path.open("wb") as stream:
        for number, record in enumerate(records, 1):
            stream.write(b">chr%d\n" % number)
            whole = len(record) // LINE * LINE
            lines = np.full((whole // LINE, LINE + 1), ord("\n"), np.uint8)
            lines[:, :LINE] = np.frombuffer(record, np.uint8, whole).reshape(-1, LINE)
            stream.write(lines.data)
            stream.write(record[whole:] + b"\n" * (whole < len(record)))
    return path


def write_lines(path: Path, lines: Iterable[bytes]) -> Path:
    with path.open("wb") as stream:
        stream.writelines(line + b"\n" for line in lines)
    return path


def cut(records: Iterable[bytes], size: int = WINDOW) -> Iterator[bytes]:
    return (record[at : at + size] for record in records for at in range(0, len(record), size))


def pieces(records: Iterable[bytes]) -> Iterator[bytes]:
    """What BPE learns from: the windows, cut at each N."""
    return (piece for window in cut(records) for piece in window.split(b"N") if piece)


def random_bases(length: int, seed: int = 0) -> bytes:
    return np.random.default_rng(seed).choice(ACGT, length).tobytes()


def chromosome_lengths(megabases: float) -> list[int]:
    return [int(megabases * 1e6 * share / sum(CHROMOSOME_SHARES)) for share in CHROMOSOME_SHARES]

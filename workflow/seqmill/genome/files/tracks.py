"""Reading tracks, which have one number per base, from bigWig or bedGraph."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pybigtools

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.errors import SeqmillError, warn
from seqmill.genome.files.bed import read_bedgraph
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import (
    OTHER_ASSEMBLY,
    IntervalFile,
    Runs,
    extents,
    keys_of,
    overlap_groups,
    past_the_end,
)
from seqmill.genome.files.tab_files import POSITIONS
from seqmill.genome.records.segments import Segments

BIGWIG_SIGNATURES = (bytes.fromhex("26fc8f88"), bytes.fromhex("888ffc26"))
LARGEST_READ = 1 << 22  # bases; the library gives 8 bytes for each
BRIDGED_GAP = 1000  # bases between two records that are read too, to save a call


def open_track(path: str, aliases: Mapping[str, str]) -> "BigWig | BedGraph":
    with Path(path).open("rb") as file:
        is_bigwig = file.read(4) in BIGWIG_SIGNATURES
    return (BigWig if is_bigwig else BedGraph)(path, aliases)


class BedGraph:
    def __init__(self, path: str, aliases: Mapping[str, str]) -> None:
        self.file = read_bedgraph(path, aliases)
        table = self.file.table.query("end > start")
        starts, ends = keys_of(table["code"], table["start"]), keys_of(table["code"], table["end"])
        order = np.argsort(starts, kind="stable")
        self._runs = Runs(starts[order], ends[order])
        self._values = self.file.table.pop("value")[table.index].to_numpy()[order]
        for run in np.flatnonzero(self._runs.starts[1:] < self._runs.ends[:-1])[:1]:
            first, second = sorted(table["line"].to_numpy()[order[run : run + 2]])
            raise SeqmillError(
                f"{path}, line {second:,}: this overlaps line {first:,}, so a base would have two "
                "values."
            )

    def require_within(self, chromosomes: Chromosomes) -> None:
        self.file.require_within(chromosomes)

    def fill(self, out: Array, segments: Segments, codes: Array) -> None:
        """Write the track's values into the segments. `codes` has each record's chromosome."""
        segments.paint(out, codes, self._runs, self._values)


class BigWig:
    """Reads a bigWig's values as records need them. `file` lists only its chromosomes."""

    def __init__(self, path: str, aliases: Mapping[str, str]) -> None:
        self._path = path
        with self._reading():
            self._reader = pybigtools.open(Path(path).open("rb"))  # noqa: SIM115 (by any suffix)
            lengths = self._reader.chroms()
        columns = {"chrom": list(lengths), "end": list(lengths.values())}
        table = pd.DataFrame(columns | {"line": range(1, len(lengths) + 1)})
        self.file = IntervalFile(path, [table], aliases)
        if len(self.file.names) < len(lengths):
            raise SeqmillError(f"{path}: `aliases` gives two of its chromosomes one name.")
        self._chromosomes: list[tuple[str, int]] = list(lengths.items())  # by code
        self._has_warned = False

    def require_within(self, chromosomes: Chromosomes) -> None:
        """Raise if a value lies past a chromosome's end, and warn if only the lengths differ."""
        codes, lengths = self.file.codes_of(chromosomes), chromosomes.letters.lengths.tolist()
        for index in np.flatnonzero(codes < len(self._chromosomes)).tolist():
            (name, stated), length = self._chromosomes[codes[index]], lengths[index]
            with self._reading():
                beyond = next(self._reader.records(name, length), None) if stated > length else None
            if beyond and beyond[1] > length:
                cause = past_the_end(chromosomes, index, beyond[1])
                raise SeqmillError(f"{self._path}, the value at {name}:{beyond[0] + 1}: {cause}")
            if stated != length and not self._has_warned:
                self._has_warned = True
                warn(
                    f"{self._path}: '{name}' has {stated:,} bases, but {length:,} in "
                    f"{chromosomes.path}. {OTHER_ASSEMBLY}"
                )

    def fill(self, out: Array, segments: Segments, codes: Array) -> None:
        """Write the track's values into the segments, with one read for those that lie close."""
        starts = keys_of(codes[segments.record], segments.start)
        ends = starts + segments.length
        reads = overlap_groups(starts, ends + BRIDGED_GAP)
        lows, highs = extents(reads, starts, ends)
        bounds = bounds_of(highs - lows)
        values = np.full(bounds[-1], np.nan, np.float32)
        for read, low in enumerate(lows.tolist()):
            code, start = divmod(low, POSITIONS)
            if code < len(self._chromosomes):
                self._read(values[bounds[read] : bounds[read + 1]], code, start)
        segments.copy(out, values, bounds[reads] + starts - lows[reads])

    def _read(self, out: Array, code: int, start: int) -> None:
        name, length = self._chromosomes[code]
        end = min(start + len(out), length)
        for low in range(start, end, LARGEST_READ):
            high = min(low + LARGEST_READ, end)
            with self._reading():
                out[low - start : high - start] = self._reader.values(name, low, high, fillna=None)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # a panic in the library is no `Exception`
            raise SeqmillError(
                f"{self._path}: cannot read this bigWig, which may be truncated: {error}"
            ) from error

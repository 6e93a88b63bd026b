"""Sets of regions, from BED files, gene models or the genome's own letters."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.base.kernels import hot_loop, kernel
from seqmill.config.keys.genome import SetKeys
from seqmill.genome.files.bed import NO_SUMMIT
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import IntervalFile, RowsByChromosome
from seqmill.genome.runs import Runs

_BYTES = np.arange(256)
_LETTERS = {
    "unknown": ~np.isin(_BYTES, list(b"ACGTUacgtu")),
    "soft_masked": (ord("a") <= _BYTES) & (ord("z") >= _BYTES),
}


@dataclass(frozen=True)
class Intervals:
    """A set's features on one group of chromosomes. They may overlap."""

    chromosome: Array  # an index of the group
    start: Array
    end: Array
    strand: Array  # 1, -1, or 0 for none
    transcript: Array  # that each belongs to, or -1
    row: Array  # in its set's table

    def select(self, wanted: Array) -> "Intervals":
        return Intervals(*(getattr(self, field.name)[wanted] for field in fields(self)))


class FileSet:
    """The rows of a table that was made from a file, each with the set's `width` or `pad`."""

    def __init__(self, file: IntervalFile, table: pd.DataFrame, keys: SetKeys) -> None:
        self.file, self.table, self._keys = file, table, keys
        self._rows = RowsByChromosome(file, table)
        self._columns = [table[key].to_numpy(np.int64) for key in ("start", "end", "strand")]
        for key, missing in (("transcript", -1), ("offset", NO_SUMMIT)):
            self._columns.append(np.broadcast_to(table.get(key, missing), len(table)))

    def on(self, chromosomes: Chromosomes, keeps_width: bool = False) -> Intervals:
        """Give the features, cut to their chromosomes. With `keeps_width`, a `width` is not cut."""
        rows, chromosome = self._rows.on(chromosomes)
        start, end, strand, transcript, summit = (column[rows] for column in self._columns)
        is_minus, (before, after) = strand < 0, self._keys.pads
        if width := self._keys.width:
            # Counted from the 5' end, a feature's middle is at `length // 2` on either strand.
            middle = np.where(summit == NO_SUMMIT, (start + end - is_minus) // 2, start + summit)
            start = middle - np.where(is_minus, (width - 1) // 2, width // 2)
            end = start + width
        start, end = (
            start - np.where(is_minus, after, before),
            end + np.where(is_minus, before, after),
        )
        if not (width and keeps_width):
            start, end = (
                np.clip(at, 0, chromosomes.letters.lengths[chromosome]) for at in (start, end)
            )
        return Intervals(chromosome, start, end, strand, transcript, rows)


class LetterSet:
    """The stretches of unknown letters, or of lower case."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def on(self, chromosomes: Chromosomes) -> Intervals:
        letters = chromosomes.letters
        chromosome, start, end = _stretches(letters.values, letters.bounds, _LETTERS[self.kind])
        zeros = np.zeros_like(start)
        return Intervals(chromosome, start, end, zeros, zeros - 1, zeros)


AnySet = FileSet | LetterSet


def features_on(sets: list[AnySet], chromosomes: Chromosomes) -> Intervals:
    """Give the features of all these sets."""
    found = [some.on(chromosomes) for some in sets]
    columns = ([getattr(part, field.name) for part in found] for field in fields(Intervals))
    return Intervals(*(np.concatenate([np.zeros(0, np.int64), *parts]) for parts in columns))


def union_on(sets: list[AnySet], chromosomes: Chromosomes) -> Runs:
    """Give the bases that any of these sets covers, as runs by chromosome."""
    found = features_on(sets, chromosomes)
    return Runs.merged(found.chromosome, found.start, found.end)


@kernel
def _stretches(letters: Array, bounds: Array, is_wanted: Array) -> tuple[Array, Array, Array]:
    """Give the chromosome, start and end of each longest stretch of wanted letters."""
    found, count = np.empty((1024, 3), np.int64), 0
    for chromosome in range(len(bounds) - 1):
        part, start = letters[bounds[chromosome] : bounds[chromosome + 1]], 0
        while True:
            start = _next(part, start, is_wanted, 1)
            if start == len(part):
                break
            end = _next(part, start, is_wanted, 0)
            if count == len(found):
                found = np.concatenate((found, found))
            found[count, 0], found[count, 1], found[count, 2] = chromosome, start, end
            count, start = count + 1, end
    return found[:count, 0].copy(), found[:count, 1].copy(), found[:count, 2].copy()


@hot_loop
def _next(letters: Array, start: int, is_wanted: Array, value: int) -> int:
    for at in range(start, len(letters)):
        if is_wanted[letters[np.uint64(at)]] == value:
            return at
    return len(letters)

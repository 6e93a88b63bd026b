"""A file's intervals as a table, and the same merged into runs that are quick to look up."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.errors import SeqmillError
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.tab_files import POSITIONS

OTHER_ASSEMBLY = "The files may be of different assemblies."


class IntervalFile:
    """The intervals of a BED, GFF, VCF or track, with `aliases` applied to their chromosomes.

    `table` has `start`, `end`, `line` and `code`, which is the chromosome's index in `names`.
    """

    def __init__(self, path: str, chunks: list[pd.DataFrame], aliases: Mapping[str, str]) -> None:
        self.path = path
        self.table = pd.concat(chunks, ignore_index=True)
        chunks.clear()
        codes, written = pd.factorize(self.table.pop("chrom"))
        recoded, names = pd.factorize(pd.Index([aliases.get(n, n) for n in written], dtype=object))
        self.names = pd.Index(names)
        self.table["code"] = recoded.astype(np.int32)[codes]

    def features(self) -> dict[str, int]:
        """Count the lines on each chromosome. One line may have given several rows."""
        firsts = np.diff(self.table["line"], prepend=0) > 0
        counts = np.bincount(self.table["code"][firsts], minlength=len(self.names))
        return dict(zip(self.names, counts.tolist(), strict=True))

    def codes_of(self, chromosomes: Chromosomes) -> Array:
        """Give each chromosome's code. One that the file lacks gets the first unused code."""
        codes = self.names.get_indexer(pd.Index(chromosomes.names, dtype=object))
        return np.where(codes < 0, len(self.names), codes)

    def require_within(self, chromosomes: Chromosomes) -> None:
        """Raise if an interval ends past the end of one of these chromosomes."""
        codes, lengths = self.codes_of(chromosomes), chromosomes.letters.lengths
        for index in np.flatnonzero(self._last_ends[codes] > lengths)[:1]:
            rows = self.table[self.table["code"] == codes[index]]
            first = rows[rows["end"] > lengths[index]].iloc[0]
            cause = past_the_end(chromosomes, int(index), int(first["end"]))
            raise SeqmillError(f"{self.path}, line {int(first['line']):,}: {cause}")

    @cached_property
    def _last_ends(self) -> Array:
        ends = np.zeros(len(self.names) + 1, np.int64)
        np.maximum.at(ends, self.table["code"].to_numpy(), self.table["end"].to_numpy())
        return ends


def past_the_end(chromosomes: Chromosomes, index: int, end: int) -> str:
    """Return the message for an interval that ends past the end of its chromosome."""
    return (
        f"this ends at {end:,}, past the end of '{chromosomes.names[index]}', which has "
        f"{len(chromosomes.letters[index]):,} bases in {chromosomes.path}. {OTHER_ASSEMBLY}"
    )


class RowsByChromosome:
    """Finds the rows that lie on given chromosomes, in a table made from `file`."""

    def __init__(self, file: IntervalFile, table: pd.DataFrame) -> None:
        self._file = file
        codes = table["code"].to_numpy()
        counts = np.bincount(codes, minlength=len(file.names) + 1)
        self._rows = Ragged(np.argsort(codes, kind="stable"), bounds_of(counts))

    def on(self, chromosomes: Chromosomes) -> tuple[Array, Array]:
        """Return the numbers of the rows on these chromosomes, and each row's chromosome index."""
        rows = self._rows.take(self._file.codes_of(chromosomes))
        return rows.values, np.repeat(np.arange(len(rows)), rows.lengths)


def keys_of(groups: Array | pd.Series, positions: Array | pd.Series) -> Array:
    """Pack a group, such as a chromosome, and a position in it into one sortable number."""
    keys: Array = np.asarray(groups, np.int64) * POSITIONS + np.asarray(positions)
    return keys


def overlap_groups(starts: Array, ends: Array) -> Array:
    """Number the intervals so that those that overlap, even through others, share a number."""
    order = np.argsort(starts, kind="stable")
    reached = np.maximum.accumulate(ends[order])
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(starts[order] >= np.r_[starts[order][:1], reached[:-1]]) - 1
    return numbers


def extents(numbers: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Give the least start and the greatest end of each group of intervals, numbered from 0."""
    count = int(numbers.max(initial=-1)) + 1
    lows, highs = np.full(count, np.iinfo(np.int64).max), np.full(count, np.iinfo(np.int64).min)
    np.minimum.at(lows, numbers, starts)
    np.maximum.at(highs, numbers, ends)
    return lows, highs


@dataclass(frozen=True)
class Runs:
    """Sorted intervals that do not overlap. Each start and end holds its group: see `keys_of`."""

    starts: Array
    ends: Array

    @classmethod
    def merged(cls, groups: Array | pd.Series, table: pd.DataFrame) -> "Runs":
        """Merge the table's intervals that overlap or touch within a group."""
        starts, ends = keys_of(groups, table["start"]), keys_of(groups, table["end"])
        starts, ends = starts[ends > starts], ends[ends > starts]
        return cls(*extents(overlap_groups(starts, ends + 1), starts, ends))

    def covered_before(self, keys: Array) -> Array:
        """Count the bases in runs that lie before each key."""
        if not len(self.starts):
            return np.zeros_like(keys)
        run = np.maximum(np.searchsorted(self.starts, keys, "right") - 1, 0)
        within = np.clip(keys, self.starts[run], self.ends[run]) - self.starts[run]
        covered: Array = self._bases_before[run] + within
        return covered

    @cached_property
    def _bases_before(self) -> Array:
        return bounds_of(self.ends - self.starts)

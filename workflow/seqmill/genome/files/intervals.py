"""A file's intervals as a table, and finding those on some chromosomes."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.errors import SeqmillError
from seqmill.genome.files.chromosomes import Chromosomes

OTHER_ASSEMBLY = "The files may be of different assemblies."


class IntervalFile:
    """The intervals of a BED, GFF, VCF or bedGraph, with `aliases` applied to their chromosomes.

    `table` has `start`, `end`, `line` and `code`, which is the chromosome's index in `names`. A
    chromosome whose alias is empty is left out.
    """

    def __init__(self, path: str, chunks: list[pd.DataFrame], aliases: Mapping[str, str]) -> None:
        self.path = path
        self.table = pd.concat(chunks, ignore_index=True)
        chunks.clear()
        codes, written = pd.factorize(self.table.pop("chrom"))
        renamed = pd.Index([aliases.get(name, name) or None for name in written], dtype=object)
        recoded, names = pd.factorize(renamed)
        self.names = pd.Index(names)
        self.table["code"] = recoded.astype(np.int32)[codes]
        if (recoded < 0).any():
            self.table = self.table[self.table["code"] >= 0].reset_index(drop=True)

    def features(self) -> dict[str, int]:
        """Count the lines on each chromosome. One line may have given several rows."""
        firsts = np.diff(self.table["line"], prepend=0) > 0
        return dict(zip(self.names, self.count_by_code(self.table[firsts]).tolist(), strict=False))

    def count_by_code(self, table: pd.DataFrame) -> Array:
        """Count the rows on each chromosome, in a table made from this file."""
        return np.bincount(table["code"], minlength=len(self.names) + 1)

    def codes_of(self, chromosomes: Chromosomes) -> Array:
        """Give each chromosome's code. One that the file lacks gets the first unused code."""
        codes = self.names.get_indexer(pd.Index(chromosomes.names, dtype=object))
        return np.where(codes < 0, len(self.names), codes)

    def overhanging(self, chromosomes: Chromosomes) -> tuple[pd.DataFrame, Array]:
        """Give the rows that end past the end of one of these chromosomes, and its index."""
        codes, lengths = self.codes_of(chromosomes), chromosomes.letters.lengths
        if not (self._last_ends[codes] > lengths).any():
            return self.table[:0], codes[:0]
        rows, chromosome = self._rows.on(chromosomes)
        is_past = self.table["end"].to_numpy()[rows] > lengths[chromosome]
        return self.table.iloc[rows[is_past]], chromosome[is_past]

    def require_within(self, chromosomes: Chromosomes, may_overhang: bool) -> None:
        """Raise if an interval ends (with `may_overhang`: starts) past its chromosome's end."""
        rows, chromosome = self.overhanging(chromosomes)
        starts_outside = rows["start"].to_numpy() >= chromosomes.letters.lengths[chromosome]
        for row in np.flatnonzero(starts_outside | (not may_overhang))[:1]:
            cause = past_the_end(chromosomes, chromosome[row], rows["end"].iloc[row])
            raise SeqmillError(f"{self.path}, line {rows['line'].iloc[row]:,}: {cause}")

    @cached_property
    def _rows(self) -> "RowsByChromosome":
        return RowsByChromosome(self, self.table)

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
        order = np.argsort(table["code"].to_numpy(), kind="stable")
        self._rows = Ragged(order, bounds_of(file.count_by_code(table)))

    def on(self, chromosomes: Chromosomes) -> tuple[Array, Array]:
        """Return the numbers of the rows on these chromosomes, and each row's chromosome index."""
        rows = self._rows.take(self._file.codes_of(chromosomes))
        return rows.values, np.repeat(np.arange(len(rows)), rows.lengths)

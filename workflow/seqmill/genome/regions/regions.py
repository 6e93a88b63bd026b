"""Where a genome's records lie, as one type for every kind of region."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import IntervalFile
from seqmill.genome.runs import Runs, ranges
from seqmill.sources.base import ReadState

Fields = dict[str, Any]
Describe = Callable[[Array], tuple[list[str], list[Fields]]]  # some regions' names and fields


@dataclass(frozen=True)
class Regions:
    """The regions on one group of chromosomes. Each array has one item per region.

    A spliced region is cut into windows as if its blocks stood side by side from its `start`. So
    its `end` is its start plus its spliced length, and `on_genome` gives the true places.
    """

    chromosome: Array  # an index of the group
    start: Array
    end: Array
    strand: Array  # 1 or -1
    describe: Describe
    transcript: Array | None = None  # a row of `GeneModels.transcripts`
    blocks: Ragged | None = None  # (start, end) pairs, from left to right
    ref: Ragged | None = None  # the alleles of the variant in the region's middle
    alt: Ragged | None = None
    unchanged: Array | None = None  # the bases that a substitution's alleles start with alike
    is_background: Array | None = None
    digests: list[bytes] | None = None  # which `split.fractions` draws by
    group_names: list[str] | None = None  # for `split.groups`, where they are not its names

    def __len__(self) -> int:
        return len(self.start)

    @property
    def last_end(self) -> Array:
        """Where each region ends on its chromosome."""
        return (
            self.end if self.blocks is None else self.blocks.values[self.blocks.bounds[1:] - 1, 1]
        )

    def on_genome(
        self, region: Array, low: Array, high: Array
    ) -> tuple[Array, Array, Array, Array]:
        """Map stretches of regions to the chromosome. Past its ends, a region goes on unspliced.

        Gives each piece's stretch, its offset in that, and its start and length on the chromosome.
        """
        if self.blocks is None:
            return np.arange(len(low)), np.zeros_like(low), low, high - low
        (starts, ends), bounds = self.blocks.values.T, self.blocks.bounds
        edges, first, last = bounds_of(ends - starts), bounds[region], bounds[region + 1] - 1
        low, high = (at - self.start[region] + edges[first] for at in (low, high))
        lowest = np.clip(np.searchsorted(edges, low, "right") - 1, first, last)
        highest = np.clip(np.searchsorted(edges, high) - 1, lowest, last)
        block, owner = ranges(lowest, highest + 1)
        begin = np.where(block == lowest[owner], low[owner], edges[block])
        stop = np.where(block == highest[owner], high[owner], edges[block + 1])
        return owner, begin - low[owner], starts[block] + begin - edges[block], stop - begin


class RegionKind(Protocol):
    """A way to find regions, such as from a BED file or from transcripts."""

    kind: str  # what messages call the owner of a record's fields
    is_stranded: bool  # whether the input gives the regions their strands

    def on(self, chromosomes: Chromosomes, avoided: Runs, state: ReadState[FastaKeys]) -> Regions:
        """Give the regions on these chromosomes. Stretches are cut around what is `avoided`."""


def place_names(chromosomes: Chromosomes, *place: Array) -> list[str]:
    """Name regions by their chromosome, start, end and strand, as `chr1:100-300(-)`."""
    return [
        f"{chromosomes.names[index]}:{start}-{end}" + "(-)" * (strand < 0)
        for index, start, end, strand in zip(*(column.tolist() for column in place), strict=True)
    ]


def given(**cells: Any) -> Fields:
    return {key: cell for key, cell in cells.items() if cell not in ("", ".")}


def reject_lines(
    faults: dict[int, str], lines: Array, file: IntervalFile, state: ReadState[FastaKeys]
) -> Array:
    """Raise at the first faulty row or, with `on_error: skip`, list them and mark the rest."""
    infile = InputFile(file.path, Path(file.path).name, 0)
    for row in sorted(faults):
        state.reject(infile, f"line {lines[row]:,}", faults[row])
    return ~np.isin(np.arange(len(lines)), list(faults))

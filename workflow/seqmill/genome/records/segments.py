"""Which bases of the genome each record holds, and copying letters and values along that map.

Every array is first filled in the order of the + strand, and `orient` then reverses the records of
the - strand. So letters, labels and tracks cannot come apart.
"""

from dataclasses import dataclass, replace

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.kernels import kernel
from seqmill.genome.regions.regions import Regions
from seqmill.genome.regions.windows import GenomeWindows
from seqmill.genome.runs import Runs, keys_of

COMPLEMENT = bytes.maketrans(b"ACGTUacgtu", b"TGCAAtgcaa")  # the other IUPAC codes become N anyway
_COMPLEMENT_TABLE = np.frombuffer(COMPLEMENT, np.uint8)


@dataclass(frozen=True)
class Segments:
    """Maps stretches of a batch's records to the stretches of the genome that they copy.

    A record has one segment, or if it is spliced one for each block. An `alt` has two: up to its
    variant, and after it. Inserted bases, padding, and bases past a chromosome's ends are in none.
    """

    bounds: Array  # of the records, in the batch's arrays
    strand: Array  # of the records
    record: Array  # this and the rest have an item for each segment
    offset: Array  # in its record
    start: Array  # in its chromosome
    length: Array

    @classmethod
    def of_windows(
        cls, windows: GenomeWindows, regions: Regions, chrom_length: Array
    ) -> "Segments":
        lengths, (first, _, strand) = windows.lengths, windows.coordinates.T
        record, offset, start, length = regions.on_genome(windows.region, *windows.limits.T)
        offset = offset + (windows.limits[:, 0] - first)[record]
        if regions.alt is not None and regions.ref is not None:
            alts = np.flatnonzero(windows.is_alt)
            region = windows.region[alts]
            variant, ref = (
                variant_offsets(windows, regions)[alts],
                regions.ref.bounds[region + 1] - regions.ref.bounds[region],
            )
            alt = regions.alt.bounds[region + 1] - regions.alt.bounds[region]
            length[alts] = np.minimum(variant + np.minimum(ref, alt), lengths[alts])
            record, offset = np.r_[record, alts], np.r_[offset, variant + alt]
            start = np.r_[start, start[alts] + variant + ref]
            length = np.r_[length, lengths[alts] - variant - alt]
        whole = cls(bounds_of(lengths), strand, record, offset, start, length)
        return whole._clipped(-start, chrom_length[record] - start)

    def without_flanks(self, flank: int) -> "Segments":
        lengths = np.diff(self.bounds)[self.record]
        return self._clipped(flank - self.offset, lengths - flank - self.offset)

    def _clipped(self, low: Array, high: Array) -> "Segments":
        """Trim each segment to its bases from `low` to `high`, and drop those left empty."""
        low = np.maximum(low, 0)
        length = np.minimum(high, self.length) - low
        kept = length > 0
        moved = {"offset": (self.offset + low)[kept], "start": (self.start + low)[kept]}
        return replace(self, record=self.record[kept], length=length[kept], **moved)

    def copy(self, out: Array, source: Array, source_starts: Array) -> None:
        """Fill each segment from `source`, where segment i begins at `source_starts[i]`."""
        copy_spans(out, self._targets, source, source_starts, self.length)

    def fill(self, out: Array, value: float) -> None:
        _fill_spans(out, self._targets, self.length, out.dtype.type(value))

    def paint(self, out: Array, groups: Array, runs: Runs, values: Array) -> None:
        """Write a value into `out` at each base that lies in a run of its record's group.

        `groups` has one item per record. `values` has one per run, or one for all runs.
        """
        keys = keys_of(groups[self.record], self.start)
        _paint(out, self._targets, keys, self.length, (runs.starts, runs.ends, values))

    def covered(self, groups: Array, runs: Runs) -> Array:
        """Count each record's bases that lie in the runs."""
        keys = keys_of(groups[self.record], self.start)
        bases = runs.covered(keys, keys + self.length)
        return np.bincount(self.record, bases, len(self.strand))

    def runs(self, groups: Array) -> Runs:
        """Give all that the records hold, as runs. `groups` has one item per record."""
        return Runs.merged(groups[self.record], self.start, self.start + self.length)

    def orient(self, values: Array) -> Array:
        """Reverse the records of the - strand, in place."""
        _reverse(values, self.bounds, np.flatnonzero(self.strand < 0))
        return values

    def complement(self, letters: Array) -> None:
        _translate(letters, self.bounds, np.flatnonzero(self.strand < 0), _COMPLEMENT_TABLE)

    @property
    def _targets(self) -> Array:
        targets: Array = self.bounds[self.record] + self.offset
        return targets


def variant_offsets(windows: GenomeWindows, regions: Regions) -> Array:
    """Return the offset of each record's variant within the record, on the + strand."""
    start, end = regions.start[windows.region], regions.end[windows.region]
    offsets: Array = start + (end - start) // 2 - windows.coordinates[:, 0]
    return offsets


@kernel
def copy_spans(out: Array, targets: Array, source: Array, starts: Array, lengths: Array) -> None:
    for span in range(len(targets)):
        into, given = out[targets[span] :], source[starts[span] :]
        for index in range(lengths[span]):
            into[index] = given[index]


@kernel
def _fill_spans(out: Array, targets: Array, lengths: Array, value: float) -> None:
    for span in range(len(targets)):
        out[targets[span] : targets[span] + lengths[span]] = value


@kernel
def _paint(
    out: Array, targets: Array, keys: Array, lengths: Array, runs: tuple[Array, Array, Array]
) -> None:
    starts, ends, values = runs
    for segment in range(len(targets)):
        low, high = keys[segment], keys[segment] + lengths[segment]
        shift = targets[segment] - low
        run = np.searchsorted(ends, low + 1)
        while run < len(starts) and starts[run] < high:
            value = values[min(run, len(values) - 1)]
            out[max(starts[run], low) + shift : min(ends[run], high) + shift] = value
            run += 1


@kernel
def _reverse(values: Array, bounds: Array, records: Array) -> None:
    for record in records:
        part = values[bounds[record] : bounds[record + 1]]
        for index in range(len(part) // 2):
            other = np.uint64(len(part) - 1 - index)
            part[index], part[other] = part[other], part[index]


@kernel
def _translate(letters: Array, bounds: Array, records: Array, table: Array) -> None:
    for record in records:
        part = letters[bounds[record] : bounds[record + 1]]
        for index in range(len(part)):
            part[index] = table[part[index]]

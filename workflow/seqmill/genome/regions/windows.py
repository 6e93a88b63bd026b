"""Cutting regions into windows, with their flanks, `alt` alleles and reverse complements."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.regions.regions import Regions
from seqmill.sources.growth import window_counts
from seqmill.store.records import coordinates_within

WINDOW_OVERHEAD = 100  # bases that a window counts for in a batch, besides its own


@dataclass(frozen=True)
class GenomeWindows:
    """A batch of windows, each of which becomes a record."""

    region: Array  # ascending
    span: Array  # (n, 2): from the region's 5' end, without flanks
    coordinates: Array  # as in `Records`, with flanks
    is_alt: Array
    is_reversed: Array  # whether `strands: both` added it
    together: int  # how many records each cut has given

    @property
    def lengths(self) -> Array:
        lengths: Array = self.coordinates[:, 1] - self.coordinates[:, 0]
        return lengths


def cut_windows(regions: Regions, options: FastaKeys, batch_size: int) -> Iterator[GenomeWindows]:
    """Yield the regions' windows in order, in batches of about `batch_size` bases."""
    lengths, flank = regions.end - regions.start, options.flank
    window = options.window or int(lengths.max(initial=1)) or 1
    stride = options.stride or window
    alleles, strands = 1 + (regions.alt is not None), 1 + (options.strands == "both")
    counts = window_counts(lengths, window, stride)
    sizes = (np.minimum(lengths, window) + 2 * flank + WINDOW_OVERHEAD) * alleles * strands
    firsts = bounds_of(counts)
    for numbers in _batches(counts, sizes, batch_size):
        numbers = np.repeat(numbers, alleles * strands)
        region = np.searchsorted(firsts, numbers, "right") - 1
        offset = (numbers - firsts[region]) * stride
        span = np.column_stack((offset, np.minimum(offset + window, lengths[region])))
        whole = np.column_stack(
            (regions.start[region], regions.end[region], regions.strand[region])
        )
        flanks = np.outer(lengths[region] > 0, (-flank, flank))  # an empty record stays empty
        coordinates = coordinates_within(whole, span + flanks)
        copy = np.arange(len(numbers))
        is_reversed = copy % strands == 1
        coordinates[is_reversed, 2] *= -1
        is_alt = copy // strands % alleles == 1
        yield GenomeWindows(region, span, coordinates, is_alt, is_reversed, alleles * strands)


def _batches(counts: Array, sizes: Array, batch_size: int) -> Iterator[Array]:
    """Yield all windows' numbers in batches. Region i has `counts[i]` windows of `sizes[i]`."""
    firsts, before = bounds_of(counts), bounds_of(counts * sizes)
    start = 0
    while start < firsts[-1]:
        region = np.searchsorted(firsts, start, "right") - 1
        full = before[region] + (start - firsts[region]) * sizes[region] + batch_size
        last = min(int(np.searchsorted(before, full, "right")), len(counts)) - 1
        stop = int(min(firsts[last] + (full - before[last]) // sizes[last], firsts[-1]))
        yield np.arange(start, start := max(stop, start + 1))

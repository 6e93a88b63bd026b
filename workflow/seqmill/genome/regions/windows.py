"""Cutting regions into windows, with their flanks, `alt` alleles and reverse complements."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.regions.regions import Regions
from seqmill.genome.runs import Runs, keys_of
from seqmill.sources.growth import window_counts
from seqmill.store.records import coordinates_within

WINDOW_OVERHEAD = 100  # bases that a window counts for in a batch, besides its own


@dataclass(frozen=True)
class GenomeWindows:
    """A batch of windows, each of which becomes a record. Their places are those of `Regions`."""

    region: Array  # ascending
    span: Array  # (n, 2): from the region's 5' end, without flanks
    coordinates: Array  # as in `Records`, with flanks and padding
    core: Array  # (n, 2): the start and end without those
    limits: Array  # (n, 2): the start and end of what is not padding
    is_alt: Array
    is_reversed: Array  # whether `strands: both` added it
    together: int  # how many records each cut has given

    @property
    def lengths(self) -> Array:
        lengths: Array = self.coordinates[:, 1] - self.coordinates[:, 0]
        return lengths


def cut_windows(
    regions: Regions, options: FastaKeys, avoided: Runs, batch_size: int, counts: Counter[str]
) -> Iterator[GenomeWindows]:
    """Yield the regions' windows in order, in batches of about `batch_size` bases.

    Those that `short_windows` or `avoided` leave out are added to `counts`.
    """
    lengths, flank, pads = (
        regions.end - regions.start,
        options.flank,
        options.short_windows == "pad",
    )
    window = options.window or int(lengths.max(initial=1)) or 1
    stride = options.stride or window
    alleles, strands = 1 + (regions.alt is not None), options.strand_count
    per_region = window_counts(lengths, window, stride)
    sizes = np.where(pads, window, np.minimum(lengths, window)) + 2 * flank + WINDOW_OVERHEAD
    firsts = bounds_of(per_region)
    wholes = np.column_stack((regions.start, regions.end, regions.strand))
    for numbers in _batches(per_region, sizes * alleles * strands, batch_size):
        region = np.searchsorted(firsts, numbers, "right") - 1
        offset = (numbers - firsts[region]) * stride
        span = np.column_stack((offset, np.minimum(offset + window, lengths[region])))
        core = coordinates_within(wholes[region], span)[:, :2]
        is_short = (span[:, 1] - offset < window) & (lengths[region] > 0)
        is_dropped = is_short & (options.short_windows == "drop")
        touches = _touches(regions, region, core, avoided) & ~is_dropped
        counts.update(short_windows=int(is_dropped.sum()), avoided_records=int(touches.sum()))
        if not len(kept := np.repeat(np.flatnonzero(~is_dropped & ~touches), alleles * strands)):
            continue

        region, span, is_padded = region[kept], span[kept], is_short[kept] & pads
        reach = span + np.outer(lengths[region] > 0, (-flank, flank))  # an empty record stays empty
        real = np.column_stack((reach[:, 0], np.where(is_padded, span[:, 1], reach[:, 1])))
        reach[is_padded, 1] = span[is_padded, 0] + window + flank
        coordinates, limits = (coordinates_within(wholes[region], part) for part in (reach, real))
        copy = np.arange(len(kept))
        is_reversed, is_alt = copy % strands == 1, copy // strands % alleles == 1
        coordinates[is_reversed, 2] *= -1
        places = coordinates, core[kept], limits[:, :2]
        yield GenomeWindows(region, span, *places, is_alt, is_reversed, alleles * strands)


def _touches(regions: Regions, region: Array, core: Array, avoided: Runs) -> Array:
    if not len(avoided):
        return np.zeros(len(region), bool)
    owner, _, start, length = regions.on_genome(region, *core.T)
    starts = keys_of(regions.chromosome[region[owner]], start)
    return np.bincount(owner, avoided.covered(starts, starts + length), len(region)) > 0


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

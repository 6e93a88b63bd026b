"""Filling records with their tracks' values: one per base, or one per bin."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.errors import SeqmillError
from seqmill.base.kernels import kernel
from seqmill.config.keys.genome import BinStatistic, TrackKeys, unpaired
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.tracks import TrackFile
from seqmill.genome.records.segments import Segments
from seqmill.genome.runs import keys_of

_SUM, _MEAN, _MAX, _SUM_SQRT, _MEAN_SQRT, _SUM_EXP75 = range(len(get_args(BinStatistic)))
LARGEST_TARGET = float(np.finfo(np.float16).max)

Track = tuple[TrackKeys, TrackFile]


class TrackValues:
    """Reads the tracks on one group of chromosomes. On the - strand, each pair is swapped."""

    def __init__(self, tracks: list[Track], chromosomes: Chromosomes, threads: int) -> None:
        self._tracks, self._threads = tracks, threads
        self._groups = [file.groups_of(chromosomes) for _, file in tracks]
        numbers = {keys.name: number for number, (keys, _) in enumerate(tracks)}
        self._pairs = [numbers[keys.pair or keys.name] for keys, _ in tracks]
        self._unpaired = unpaired([keys for keys, _ in tracks])

    def by_base(self, segments: Segments, chromosome: Array) -> dict[str, Array]:
        """Give each track's value at each base of the records. Those in no segment have NaN."""

        def values_of(number: int) -> Array:
            (keys, file), groups = self._tracks[number], self._groups[number][chromosome]
            values = np.full(segments.bounds[-1], np.nan, np.float32)
            if keys.missing is not None:
                segments.fill(values, keys.missing)
            for runs, of_runs in file.runs_over(segments.runs(groups)):
                segments.paint(values, groups, runs, of_runs)
            return segments.orient(values)

        every = self._swapped(self._each(values_of), segments.strand, np.diff(segments.bounds))
        return dict(sorted(zip((keys.name for keys, _ in self._tracks), every, strict=True)))

    def by_bin(self, segments: Segments, chromosome: Array, flank: int, bases: int) -> Ragged:
        """Give each record's (bins, tracks) from its 5' end. `segments` holds only the cores."""
        lengths = np.maximum(np.diff(segments.bounds) - 2 * flank, 0)
        counts = -(-lengths // bases)
        bounds, is_minus = bounds_of(counts), segments.strand < 0
        # Bins are filled from left to right, so on - a short last one comes first.
        lacking, sizes = counts * bases - lengths, np.full(bounds[-1], bases, np.int64)
        sizes[np.where(is_minus, bounds[:-1], bounds[1:] - 1)[counts > 0]] -= lacking[counts > 0]
        places = (bounds[:-1] * bases + lacking * is_minus - flank)[
            segments.record
        ] + segments.offset
        owner = np.repeat(np.arange(len(counts)), counts)
        order = np.arange(bounds[-1])
        order = np.where(is_minus[owner], bounds[owner] + bounds[owner + 1] - 1 - order, order)

        def values_of(number: int) -> Array:
            (keys, file), groups = self._tracks[number], self._groups[number][chromosome]
            statistic = get_args(BinStatistic).index(keys.sum_stat)
            pooled = np.full(len(sizes), -np.inf if statistic == _MAX else 0.0)
            covered, starts = (
                np.zeros(len(sizes), np.int64),
                keys_of(groups[segments.record], segments.start),
            )
            for runs, values in file.runs_over(segments.runs(groups)):
                stretches, found = (
                    (starts, segments.length, places),
                    (runs.starts, runs.ends, values),
                )
                _pool(pooled, covered, stretches, found, bases, keys.scale, statistic == _MAX)
            soft = np.inf if keys.clip_soft is None else keys.clip_soft
            limits = float(soft), min(keys.clip or np.inf, LARGEST_TARGET)
            missing = (keys.missing or 0) * keys.scale
            targets = _finish(pooled, covered, sizes, order, statistic, float(missing), limits)
            if np.isnan(targets).any():
                raise SeqmillError(
                    f"{keys.path}: `sum_stat: {keys.sum_stat}` has no value for a bin below -1. "
                    f"If the track '{keys.name}' writes one strand as negative numbers, give it "
                    "`scale: -1`."
                )
            return targets.astype(np.float16)

        every = self._swapped(self._each(values_of), segments.strand, counts)
        return Ragged(_transposed(np.stack(every).view(np.uint16)).view(np.float16), bounds)

    def _each(self, values_of: Callable[[int], Array]) -> list[Array]:
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(values_of, range(len(self._tracks))))

    def _swapped(self, values: list[Array], strand: Array, lengths: Array) -> list[Array]:
        if not (strand < 0).any():
            return values
        if self._unpaired:
            one, other = self._unpaired
            raise SeqmillError(
                f"the tracks '{one.name}' and '{other.name}' seem to be two strands, and some "
                "records are on -, where those must swap. Give each the other as its `pair`, as in "
                f'`{one.name}: {{path: {one.path}, pair: {other.name}}}`, or `pair: ""` for none.'
            )
        is_minus = np.repeat(strand < 0, lengths)
        pairs = zip(values, (values[pair] for pair in self._pairs), strict=True)
        return [own if own is other else np.where(is_minus, other, own) for own, other in pairs]


@kernel
def _pool(
    pooled: Array,
    covered: Array,
    stretches: tuple[Array, Array, Array],
    runs: tuple[Array, Array, Array],
    bases: int,
    scale: float,
    is_max: bool,
) -> None:
    """Add the runs' values to each bin's sum or maximum, and count the bases they cover."""
    (lows, lengths, places), (starts, ends, values) = stretches, runs
    for stretch in range(len(lows)):
        low, high = lows[stretch], lows[stretch] + lengths[stretch]
        shift, number, edge = places[stretch] - low, 0, -1
        for run in range(np.searchsorted(ends, low + 1), np.searchsorted(starts, high)):
            index = np.uint64(run)
            at, stop = max(starts[index], low) + shift, min(ends[index], high) + shift
            value = values[index] * np.float64(scale)
            if at >= edge:
                number = at // bases
                edge = (number + 1) * bases
            while True:
                slot, size = np.uint64(number), min(stop, edge) - at
                pooled[slot] = max(pooled[slot], value) if is_max else pooled[slot] + value * size
                covered[slot] += size
                if stop <= edge:
                    break
                at, number, edge = edge, number + 1, edge + bases


@kernel
def _finish(
    pooled: Array,
    covered: Array,
    sizes: Array,
    order: Array,
    statistic: int,
    missing: float,
    limits: tuple[float, float],
) -> Array:
    """Apply Baskerville's statistic and clipping to each bin, and give the bins in `order`."""
    (soft, hard), targets = limits, np.empty(len(order), np.float32)
    for index, number in enumerate(order):
        value, gaps = pooled[number], sizes[number] - covered[number]
        if statistic == _MAX:
            value = max(value, missing) if gaps else value
        else:
            value += missing * gaps
        if statistic in (_MEAN, _MEAN_SQRT):
            value /= sizes[number]
        if statistic in (_SUM_SQRT, _MEAN_SQRT):
            value = np.sqrt(1 + value) - 1
        elif statistic == _SUM_EXP75:
            value = (1 + value) ** 0.75 - 1
        if value > soft:
            value = soft - 1 + np.sqrt(value - soft + 1)
        targets[index] = hard if value > hard else -hard if value < -hard else value
    return targets


@kernel
def _transposed(matrix: Array) -> Array:
    """Transpose in tiles that fit the cache, which NumPy does not."""
    turned = np.empty((matrix.shape[1], matrix.shape[0]), matrix.dtype)
    for first in range(0, matrix.shape[1], 64):
        for row in range(matrix.shape[0]):
            for column in range(first, min(first + 64, matrix.shape[1])):
                turned[column, row] = matrix[row, column]
    return turned

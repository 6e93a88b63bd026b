"""The algebra of sets of intervals, on all chromosomes at once.

A position and its group, such as its chromosome, are packed into one number, so that every
operation is a sort or a search of one array.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import numpy.typing as npt

from seqmill.base.arrays import Array, bounds_of

POSITIONS = 1 << 36  # no chromosome is as long


def keys_of(groups: npt.ArrayLike, positions: npt.ArrayLike) -> Array:
    """Pack a group, such as a chromosome, and a position in it into one sortable number."""
    keys: Array = np.asarray(groups, np.int64) * POSITIONS + np.asarray(positions, np.int64)
    return keys


def overlap_groups(starts: Array, ends: Array) -> Array:
    """Number the intervals so that those that overlap, even through others, share a number."""
    order = np.argsort(starts, kind="stable")
    reached = np.maximum.accumulate(ends[order])
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(starts[order] >= np.r_[starts[order][:1], reached[:-1]]) - 1
    return numbers


def extents(numbers: Array, starts: npt.ArrayLike, ends: npt.ArrayLike) -> tuple[Array, Array]:
    """Give the least start and the greatest end of each group of intervals, numbered from 0."""
    count = int(numbers.max(initial=-1)) + 1
    lows, highs = np.full(count, np.iinfo(np.int64).max), np.full(count, np.iinfo(np.int64).min)
    np.minimum.at(lows, numbers, np.asarray(starts))
    np.maximum.at(highs, numbers, np.asarray(ends))
    return lows, highs


def ranges(firsts: Array, stops: Array) -> tuple[Array, Array]:
    """List every number of each range, and the index of its range: (2, 4) gives 2 and 3."""
    counts = np.maximum(stops - firsts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owners)) + (firsts - bounds_of(counts)[:-1])[owners], owners


@dataclass(frozen=True)
class Runs:
    """Sorted intervals that do not overlap. Each start and end holds its group: see `keys_of`."""

    starts: Array
    ends: Array

    @classmethod
    def merged(cls, groups: npt.ArrayLike, starts: npt.ArrayLike, ends: npt.ArrayLike) -> "Runs":
        """Merge the intervals that overlap or touch within a group."""
        lows, highs = keys_of(groups, starts), keys_of(groups, ends)
        lows, highs = lows[highs > lows], highs[highs > lows]
        return cls(*extents(overlap_groups(lows, highs + 1), lows, highs))

    def __len__(self) -> int:
        return len(self.starts)

    def unpacked(self) -> tuple[Array, Array, Array]:
        """Give each run's group, start and end."""
        groups, starts = np.divmod(self.starts, POSITIONS)
        return groups, starts, self.ends - groups * POSITIONS

    def without(self, other: "Runs") -> "Runs":
        """Give the parts of these runs that lie in none of the other's."""
        farthest = np.iinfo(np.int64).max
        gaps = Runs(np.r_[-farthest, other.ends], np.r_[other.starts, farthest])
        return Runs(*gaps.parts_of(self.starts, self.ends)[1:])

    def touched_by(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Give, for each interval, the first run that it overlaps and the one after the last."""
        return np.searchsorted(self.ends, starts, "right"), np.searchsorted(self.starts, ends)

    def parts_of(self, starts: Array, ends: Array) -> tuple[Array, Array, Array]:
        """Cut intervals to the runs. Give each part's interval, start and end."""
        runs, owners = ranges(*self.touched_by(starts, ends))
        lows = np.maximum(self.starts[runs], starts[owners])
        return owners, lows, np.minimum(self.ends[runs], ends[owners])

    def covered(self, starts: Array, ends: Array) -> Array:
        """Count each interval's bases that lie in a run."""
        bases: Array = self._covered_before(ends) - self._covered_before(starts)
        return bases

    def _covered_before(self, keys: Array) -> Array:
        if not len(self.starts):
            return np.zeros_like(keys)
        run = np.maximum(np.searchsorted(self.starts, keys, "right") - 1, 0)
        within = np.clip(keys, self.starts[run], self.ends[run]) - self.starts[run]
        covered: Array = self._bases_before[run] + within
        return covered

    @cached_property
    def _bases_before(self) -> Array:
        return bounds_of(self.ends - self.starts)

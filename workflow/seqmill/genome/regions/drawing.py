"""Drawing windows that do not overlap from a genome's free stretches, by their GC content."""

from dataclasses import dataclass

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.kernels import hot_loop, kernel
from seqmill.genome.runs import Runs, ranges

LEVELS = 201  # of GC content, from 0 to 1
STARTS_PER_WINDOW = 8  # overlapping candidates find GC-rich places that tiles would cut in two
CANDIDATES_PER_DRAW, FEWEST_CANDIDATES, MOST_CANDIDATES = 400, 200_000, 4_000_000
LENGTHS_TOGETHER = 1.1  # windows within this factor of each other share their candidates
_BLOCK = 64  # bytes of bits for each running count
_IS_GC = np.isin(np.arange(256), list(b"CGcg")).astype(np.uint8)
_ONES = np.bitwise_count(np.arange(256)).astype(np.int64)


class GcBits:
    """A bit for each base of a whole genome, set for G and C."""

    def __init__(self) -> None:
        self._bits = bytearray()
        self._counts: list[Array] = []

    def add(self, letters: Array) -> int:
        """Append some letters, and give the position of the first."""
        first, bits = 8 * len(self._bits), _packed(letters, _IS_GC)
        self._bits += bits.data
        self._counts.append(np.bitwise_count(bits.view(np.uint64)).reshape(-1, 8).sum(1, np.int16))
        return first

    def count(self, starts: Array, lengths: Array) -> Array:
        """Count the G and C in windows. No letters may be added afterwards."""
        if self._counts:
            self._before, self._counts = bounds_of(np.concatenate(self._counts)), []
        bits = np.frombuffer(self._bits, np.uint8)
        return _count(bits, self._before, _ONES, starts, np.broadcast_to(lengths, starts.shape))


@dataclass(frozen=True)
class Wanted:
    """The windows to draw: each one's length, and the GC content that it should have, if any."""

    lengths: Array
    gc: Array | None


def draw(free: Runs, wanted: Wanted, bits: GcBits, gap: int, random: np.random.PCG64) -> Array:
    """Give each wanted window a start within the free runs, or -1 where there is no room.

    The windows stay `gap` bases apart. The longest are placed first.
    """
    starts = np.full(len(wanted.lengths), -1)
    size_class = np.floor(np.log(wanted.lengths) / np.log(LENGTHS_TOGETHER))
    for chosen in (np.flatnonzero(size_class == size) for size in np.unique(size_class)[::-1]):
        length, gc = (
            int(wanted.lengths[chosen].max()),
            None if wanted.gc is None else wanted.gc[chosen],
        )
        most = np.clip(CANDIDATES_PER_DRAW * len(chosen), FEWEST_CANDIDATES, MOST_CANDIDATES)
        room = int((free.ends - free.starts).sum()) // max(most, 8 * len(chosen))
        step = max(length // STARTS_PER_WINDOW, room, 1)
        # Windows at random places leave gaps, so where room is short they stand side by side.
        for offsets, apart in ((random.random_raw(len(free)) % step, step), (0, length + gap)):
            candidates = _grid(free, length, np.asarray(offsets, np.int64), apart)
            starts[chosen] = _pick(candidates, length, gc, len(chosen), bits, gap, random)
            if (starts[chosen] >= 0).all():
                break
        placed = chosen[starts[chosen] >= 0]
        order = placed[np.argsort(starts[placed])]
        taken = Runs.merged(
            0, np.maximum(starts[order] - gap, 0), (starts + wanted.lengths)[order] + gap
        )
        free = free.without(taken)
    return starts


def _grid(free: Runs, length: int, offsets: Array, step: int) -> Array:
    """Give the starts, `step` apart, of the windows that fit in the runs."""
    firsts = free.starts + offsets
    number, run = ranges(np.zeros_like(firsts), (free.ends - length - firsts) // step + 1)
    starts: Array = firsts[run] + number * step
    return starts


def _pick(
    candidates: Array,
    length: int,
    gc: Array | None,
    count: int,
    bits: GcBits,
    gap: int,
    random: np.random.PCG64,
) -> Array:
    """Choose `count` of the candidates, each as near to its GC content as those left allow."""
    levels, wanted = np.zeros(len(candidates), np.uint8), np.zeros(count, np.int64)
    if gc is not None and len(candidates):
        levels = _levels(bits.count(candidates, np.array(length)) / length).astype(np.uint8)
        wanted = _levels(gc)
    by_level = np.argsort(levels, kind="stable")
    bounds = bounds_of(np.bincount(levels, minlength=LEVELS))
    # The rarest go first, since a window blocks the candidates that overlap it.
    order = np.argsort(-abs(wanted - np.searchsorted(bounds, len(levels) // 2)), kind="stable")
    starts = np.empty(count, np.int64)
    seed = random.random_raw() | 1
    starts[order] = _choose(
        candidates, by_level, bounds, wanted[order], length + gap, np.uint64(seed)
    )
    return starts


def _levels(gc: Array) -> Array:
    levels: Array = np.rint(gc * (LEVELS - 1)).astype(np.int64)
    return levels


@kernel
def _choose(
    starts: Array, by_level: Array, bounds: Array, wanted: Array, spacing: int, state: np.uint64
) -> Array:
    """Draw for each wanted level a start of the nearest level that has one left, or give -1."""
    chosen, ends, is_blocked = (
        np.full(len(wanted), -1),
        bounds[1:].copy(),
        np.zeros(len(starts), np.bool_),
    )
    for turn in range(len(wanted)):
        for tried in range(2 * LEVELS):
            level = wanted[turn] + (tried + 1) // 2 * (1 if tried % 2 else -1)
            while chosen[turn] < 0 and 0 <= level < LEVELS and ends[level] > bounds[level]:
                state ^= state << np.uint64(13)  # Marsaglia's xorshift
                state ^= state >> np.uint64(7)
                state ^= state << np.uint64(17)
                slot = bounds[level] + np.int64(state >> np.uint64(1)) % (
                    ends[level] - bounds[level]
                )
                candidate, ends[level] = by_level[slot], ends[level] - 1
                by_level[slot] = by_level[ends[level]]
                if not is_blocked[candidate]:
                    chosen[turn] = start = starts[candidate]
                    low = np.searchsorted(starts, start - spacing + 1)
                    is_blocked[low : np.searchsorted(starts, start + spacing)] = True
            if chosen[turn] >= 0:
                break
    return chosen


@kernel
def _packed(letters: Array, is_gc: Array) -> Array:
    """Pack a bit per letter, the first in a byte's lowest, into whole blocks with room to spare."""
    bits = np.zeros((len(letters) // (8 * _BLOCK) + 1) * _BLOCK, np.uint8)
    for byte in range(len(letters) // 8):
        value = 0
        for bit in range(8):
            value |= is_gc[letters[np.uint64(8 * byte + bit)]] << bit
        bits[byte] = value
    for at in range(len(letters) // 8 * 8, len(letters)):
        bits[at // 8] |= is_gc[letters[at]] << at % 8
    return bits


@kernel
def _count(bits: Array, before: Array, ones: Array, starts: Array, lengths: Array) -> Array:
    counts = np.empty(len(starts), np.int64)
    for index, start in enumerate(starts):
        counts[index] = _ones_before(bits, before, ones, start + lengths[index])
        counts[index] -= _ones_before(bits, before, ones, start)
    return counts


@hot_loop
def _ones_before(bits: Array, before: Array, ones: Array, position: int) -> int:
    byte = position // 8
    count: int = before[byte // _BLOCK] + ones[bits[byte] & ((1 << position % 8) - 1)]
    for earlier in range(byte // _BLOCK * _BLOCK, byte):
        count += ones[bits[np.uint64(earlier)]]
    return count

"""Exact counts of the most frequent pairs.

All of a pair's occurrences arise in the merge that makes its newer token; from then on its count
only falls. So a pair that ranks after a cutoff stays there and can be dropped, and most pairs do.
Should training use up the pairs before the cutoff, `count_pairs` counts the corpus again.

Counts have two forms: `PairCounts`, plain arrays for numpy, and a count table for kernels.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.kernels import inline, kernel
from seqmill.bpe.corpus import SEPARATOR, SlotCorpus
from seqmill.bpe.sizing import table_rows
from seqmill.bpe.worker_pool import WorkerPool

Rank = tuple[int, int]  # (-count, packed pair)

# A count table is an int64 hash table with these columns and linear probing. Its number of rows
# is a power of two, and at most half are in use.
PAIR, COUNT = 0, 1
EMPTY = 0  # in place of a pair; it would be two separators

_NO_CUTOFF = (0, 0)  # a cutoff that keeps every pair that occurs


class PairCounts(NamedTuple):
    """Every pair that ranks before `cutoff`, with its count, in no order.

    Pairs that hold a separator, or whose token would be too long, are left out.
    """

    pairs: Array  # int64, from `pack_pair`
    counts: Array  # int64, weighted
    cutoff: Rank


@inline
def pack_pair(left: int, right: int) -> int:
    """Two ids as one integer, which sorts by the left id and then the right."""
    return (left << 32) | right


@inline
def unpack_pair(pair: int) -> tuple[int, int]:
    return pair >> 32, pair & 0xFFFFFFFF


def hash_pairs(pair: Any, size: int) -> Any:
    """Hash one pair, or an array of them, to a number below `size`, which is a power of two."""
    return (pair * 0x61C8864680B583EB >> 32) & (size - 1)


hash_pair = inline(hash_pairs)  # the same function, for kernels


@inline
def find_row(table: Array, pair: int) -> np.uint64:
    """The pair's row in a count table, or else the empty row where it belongs."""
    row = np.uint64(hash_pair(pair, len(table)))
    while table[row, PAIR] != pair and table[row, PAIR] != EMPTY:
        row = (row + np.uint64(1)) & np.uint64(len(table) - 1)
    return row


@inline
def clear_count(table: Array, pair: int) -> None:
    table[find_row(table, pair), COUNT] = 0


def make_table(parts: Sequence[PairCounts], free_rows: int = 0) -> Array:
    """A count table of the sums of `parts`, which can take at least `free_rows` more pairs."""
    rows = table_rows(sum(len(counted.pairs) for counted in parts) + free_rows)
    table = np.zeros((rows, 2), np.int64)
    for counted in parts:
        _add_counts(table, counted.pairs, counted.counts)
    return table


@kernel
def _add_counts(table: Array, pairs: Array, counts: Array) -> None:
    for i in range(len(pairs)):
        row = find_row(table, pairs[i])
        table[row, PAIR] = pairs[i]
        table[row, COUNT] += counts[i]


def read_table(table: Array, cutoff: Rank) -> PairCounts:
    """The pairs of a count table that still occur and rank before `cutoff`."""
    rows = np.flatnonzero(table[:, COUNT] >= max(-cutoff[0], 1))
    return before_cutoff(table[rows, PAIR], table[rows, COUNT], cutoff)


def top_pairs(counted: PairCounts, max_pairs: int) -> PairCounts:
    """The best `max_pairs` pairs. If any are dropped, the best of those sets the new cutoff."""
    pairs, counts, _ = counted
    if len(pairs) <= max_pairs:
        return counted
    count = -np.partition(-counts, max_pairs)[max_pairs]
    ties_kept = max_pairs - np.count_nonzero(counts > count)
    pair = np.partition(pairs[counts == count], ties_kept)[ties_kept]
    return before_cutoff(pairs, counts, (-int(count), int(pair)))


def before_cutoff(pairs: Array, counts: Array, cutoff: Rank) -> PairCounts:
    """The pairs for which `(-count, pair) < cutoff`."""
    kept = np.flatnonzero(counts + (pairs < cutoff[1]) > -cutoff[0])
    return PairCounts(pairs[kept], counts[kept], cutoff)


def count_pairs(
    corpus: SlotCorpus,
    lengths: Array,
    max_length: int,
    cutoff: Rank,
    max_pairs: int,
    max_rows: int,
    pool: WorkerPool,
) -> PairCounts:
    """Count a compact corpus, and return the best `max_pairs` pairs that rank before `cutoff`.

    `lengths` has each token's length in symbols, and a pair longer than `max_length` is left out.
    The count table grows up to `max_rows`, which must hold all the pairs of any one left token. If
    that is too small for all pairs, the corpus is scanned once for each range of left tokens.
    """
    counted = PairCounts(np.empty(0, np.int64), np.empty(0, np.int64), cutoff)
    rows = min(table_rows(max_pairs), max_rows)
    start, step = SEPARATOR + 1, len(lengths)
    while start < len(lengths):
        chunks = pool.split_range(len(corpus.slots) - 1, max_chunks=max_rows // (2 * rows))
        table = _count_chunks(corpus, chunks, range(start, start + step), rows, pool)
        if table is not None:
            pairs, counts, _ = read_table(table, counted.cutoff)
            left, right = np.divmod(pairs, 1 << 32)
            allowed = (right != SEPARATOR) & (lengths[left] + lengths[right] <= max_length)
            pairs = np.append(counted.pairs, pairs[allowed])
            counts = np.append(counted.counts, counts[allowed])
            counted = top_pairs(PairCounts(pairs, counts, counted.cutoff), max_pairs)
            start, step = start + step, 2 * step
        elif rows < max_rows:
            rows = min(4 * rows, max_rows)
        else:
            step = (step + 1) // 2
    return counted


def _count_chunks(
    corpus: SlotCorpus, chunks: list[tuple[int, int]], lefts: range, rows: int, pool: WorkerPool
) -> Array | None:
    """One count table of the pairs whose left token is in `lefts`, or None if `rows` is too few."""
    tables = np.zeros((len(chunks), rows, 2), np.int64)
    fitted = pool.run(
        partial(_count_chunk, corpus.part(start, stop + 1), lefts.start, lefts.stop, tables[i])
        for i, (start, stop) in enumerate(chunks)
    )
    if not all(fitted):
        return None
    return (
        tables[0] if len(tables) == 1 else make_table([read_table(t, _NO_CUTOFF) for t in tables])
    )


@kernel
def _count_chunk(corpus: SlotCorpus, start: int, stop: int, table: Array) -> bool:
    """Count the pairs whose left token is in `range(start, stop)`. False if they do not fit."""
    slots, weights = corpus
    free_rows = len(table) // 2
    for position in range(len(slots) - 1):
        if start <= slots[position] < stop:
            pair = pack_pair(slots[position], slots[position + 1])
            row = find_row(table, pair)
            if table[row, PAIR] == EMPTY:
                if free_rows == 0:
                    return False
                free_rows -= 1
                table[row, PAIR] = pair
            table[row, COUNT] += weights[position] if len(weights) else 1
    return True

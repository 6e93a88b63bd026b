"""Exact counts of the pairs that are frequent enough to matter.

All of a pair's occurrences arise in the merge that makes its newer token; from then on its count
only falls. So a rare pair can be forgotten, and most pairs are rare. Should training ever get
down to counts that low, the corpus is counted afresh.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.kernels import inline, kernel
from seqmill.bpe.corpus import SEPARATOR, Corpus
from seqmill.bpe.sizing import table_rows
from seqmill.bpe.worker_pool import WorkerPool

# (-count, pair). Of two ranks, the lesser merges first.
Rank = tuple[int, int]

# A table is a hash table of such rows, a power of two of them, with linear probing.
PAIR, COUNT = 0, 1
EMPTY = 0

_NO_CUTOFF = (0, 0)  # a floor that keeps every pair that occurs


class PairCounts(NamedTuple):
    """Every pair whose rank is less than `cutoff`, in no order. Pairs too long are left out."""

    pairs: Array
    counts: Array
    cutoff: Rank


@inline
def pack_pair(left: int, right: int) -> int:
    return (left << 32) | right


@inline
def unpack_pair(pair: int) -> tuple[int, int]:
    return pair >> 32, pair & 0xFFFFFFFF


def hash_pairs(pair: Any, size: int) -> Any:
    """A number below `size`, which is a power of two. Takes one pair or an array of them."""
    return (pair * 0x61C8864680B583EB >> 32) & (size - 1)


hash_pair = inline(hash_pairs)


@inline
def find_row(table: Array, pair: int) -> np.uint64:
    """The pair's row, or else the empty row where it belongs."""
    row = np.uint64(hash_pair(pair, len(table)))
    while table[row, PAIR] != pair and table[row, PAIR] != EMPTY:
        row = (row + np.uint64(1)) & np.uint64(len(table) - 1)
    return row


@inline
def clear_count(table: Array, pair: int) -> None:
    table[find_row(table, pair), COUNT] = 0


def make_table(parts: Sequence[PairCounts], free_rows: int = 0) -> Array:
    """The sums of these counts, with room for so many more pairs."""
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
    rows = np.flatnonzero(table[:, COUNT] >= max(-cutoff[0], 1))
    return _before_cutoff(table[rows, PAIR], table[rows, COUNT], cutoff)


def top_pairs(counted: PairCounts, max_pairs: int) -> PairCounts:
    """The ranking with its floor raised until at most this many pairs are left."""
    pairs, counts, _ = counted
    if len(pairs) <= max_pairs:
        return counted
    count = -np.partition(-counts, max_pairs)[max_pairs]
    ties_kept = max_pairs - np.count_nonzero(counts > count)
    pair = np.partition(pairs[counts == count], ties_kept)[ties_kept]
    return _before_cutoff(pairs, counts, (-int(count), int(pair)))


def _before_cutoff(pairs: Array, counts: Array, cutoff: Rank) -> PairCounts:
    kept = np.flatnonzero(counts + (pairs < cutoff[1]) > -cutoff[0])
    return PairCounts(pairs[kept], counts[kept], cutoff)


def count_pairs(
    corpus: Corpus,
    lengths: Array,
    max_length: int,
    cutoff: Rank,
    max_pairs: int,
    max_rows: int,
    pool: WorkerPool,
) -> PairCounts:
    """The `max_pairs` best pairs of a compact corpus. `lengths` has each token's length in symbols.

    The table grows up to `max_rows`, which must hold all the pairs of any one left token. Beyond
    that, each scan counts only a range of left tokens.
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
    corpus: Corpus, chunks: list[tuple[int, int]], lefts: range, rows: int, pool: WorkerPool
) -> Array | None:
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
def _count_chunk(corpus: Corpus, start: int, stop: int, table: Array) -> bool:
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

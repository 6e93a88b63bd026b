"""The best pairs of a stream, with exact counts, in memory that does not grow with it.

Pairs are first counted by bucket. In a small vocabulary each pair has a bucket to itself. Else a
bucket's count is a bound on those of its pairs, and the best buckets' pairs are counted again.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.intrinsics import prefetch
from seqmill.base.kernels import inline, kernel
from seqmill.bpe.corpus import SEPARATOR
from seqmill.bpe.pair_counts import (
    COUNT,
    EMPTY,
    PAIR,
    PairCounts,
    Rank,
    before_cutoff,
    find_row,
    hash_pair,
    pack_pair,
    read_table,
    top_pairs,
    unpack_pair,
)
from seqmill.bpe.vocabulary import MadeTokens, is_forbidden, propose_token
from seqmill.bpe.worker_pool import WorkerPool

FULL = -1  # from `add_keys`
_PREFETCH_AHEAD = 24


class Buckets(NamedTuple):
    """How pairs map to buckets: `(left * ids + right) * factor >> shift`, modulo `size`."""

    size: int  # a power of two
    ids: int
    factor: int
    shift: int

    @property
    def are_shared(self) -> bool:
        return self.factor != 1


class BucketCounter:
    """Counts the pairs in the blocks that several threads give it."""

    def __init__(self, ids: int, most_buckets: int, threads: int) -> None:
        self.buckets = Buckets(1 << (ids * ids - 1).bit_length(), ids, 1, 0)
        if self.buckets.size > most_buckets:
            self.buckets = Buckets(most_buckets, ids, 0x61C8864680B583EB, 32)
        self._free: SimpleQueue[Array] = SimpleQueue()
        for _ in range(threads + 1):  # the caller's own thread should not wait
            self._free.put(np.zeros(self.buckets.size, np.int64))

    def add(self, tokens: Array) -> None:
        counts = self._free.get()
        try:
            _count_buckets(tokens, self.buckets, counts)
        finally:
            self._free.put(counts)

    def total(self) -> Array:
        """Return the count of each bucket. Nothing can be added after this."""
        counts = self._free.get()
        while not self._free.empty():
            counts += self._free.get()
        return counts


class PairSearch(NamedTuple):
    """What `best_pairs` looks for, and how."""

    vocabulary: MadeTokens
    too_rare: Rank
    most_pairs: int
    table_rows: int
    read_stream: Callable[[], Iterable[Array]]
    pool: WorkerPool


def best_pairs(counter: BucketCounter, search: PairSearch) -> PairCounts:
    """Find the best pairs and their exact counts. If any pair may merge, one of these may."""
    buckets, totals = counter.buckets, counter.total()
    if not buckets.are_shared:
        used = np.flatnonzero(totals)
        pairs = used // buckets.ids << 32 | used % buckets.ids
        return _best_allowed(before_cutoff(pairs, totals[used], search.too_rare), search)

    best = PairCounts(np.empty(0, np.int64), np.empty(0, np.int64), search.too_rare)
    taken, rows = search.most_pairs, search.table_rows
    while True:
        # Recount the `taken` fullest buckets that are left; on a tie, the first ones.
        least = max(np.partition(totals, kth := max(len(totals) - taken, 0))[kth], 1)
        above = np.flatnonzero(totals > least)
        wanted = np.zeros(len(totals), np.bool_)
        wanted[above] = wanted[np.flatnonzero(totals == least)[: taken - len(above)]] = True
        if (table := _count_exactly(wanted, buckets, rows, search)) is None:
            taken, rows = (taken // 2, rows) if taken > 1 else (1, 2 * rows)
            continue
        pairs, counts, _ = read_table(table, best.cutoff)
        joined = np.append(best.pairs, pairs), np.append(best.counts, counts)
        best = _best_allowed(PairCounts(*joined, best.cutoff), search)
        totals[wanted] = 0
        certain = before_cutoff(best.pairs, best.counts, min(best.cutoff, (-int(totals.max()), 0)))
        if certain.cutoff == best.cutoff or may_merge(certain.pairs, search.vocabulary).any():
            return certain


def _best_allowed(counted: PairCounts, search: PairSearch) -> PairCounts:
    """Keep the best pairs that hold no separator and whose token would not be too long.

    A forbidden pair stays, since a longer token may still span it.
    """
    vocabulary = search.vocabulary
    left, right = np.divmod(counted.pairs, 1 << 32)
    allowed = (left != SEPARATOR) & (right != SEPARATOR)
    allowed &= vocabulary.lengths[left] + vocabulary.lengths[right] <= vocabulary.max_length
    kept = PairCounts(counted.pairs[allowed], counted.counts[allowed], counted.cutoff)
    return top_pairs(kept, search.most_pairs + len(vocabulary.forbidden))


@kernel
def may_merge(pairs: Array, vocabulary: MadeTokens) -> Array:
    """Tell for each pair whether its token would have a spelling that is not forbidden."""
    allowed = np.empty(len(pairs), np.bool_)
    for number, pair in enumerate(pairs):
        left, right = unpack_pair(pair)
        propose_token(vocabulary, left, right)
        allowed[number] = not is_forbidden(vocabulary, vocabulary.size[0])
    return allowed


def _count_exactly(wanted: Array, buckets: Buckets, rows: int, search: PairSearch) -> Array | None:
    """Return a count table of the pairs in the wanted buckets, or None if they do not fit."""
    table, free_rows = np.zeros((rows, 2), np.int64), rows // 2
    find = partial(_pairs_in_buckets, wanted, buckets)
    for pairs in search.pool.each(find, overlapping(search.read_stream())):
        if (free_rows := add_keys(table, pairs, free_rows)) == FULL:
            return None
    return table


def overlapping(blocks: Iterable[Array]) -> Iterator[Array]:
    """Start each block with the last token of the one before, so that no pair is lost."""
    last = None
    for block in blocks:
        yield block if last is None else np.concatenate((last, block))
        last = block[-1:]


@kernel
def add_keys(table: Array, keys: Array, free_rows: int) -> int:
    """Add 1 to each key's row in a count table. Returns the rows still free, or FULL."""
    cells = table.reshape(-1)
    for at in range(len(keys)):
        ahead = keys[np.uint64(min(at + _PREFETCH_AHEAD, len(keys) - 1))]
        prefetch(cells, 2 * hash_pair(ahead, len(table)))
        row = find_row(table, keys[at])
        free_rows -= table[row, PAIR] == EMPTY
        if free_rows < 0:
            return FULL
        table[row, PAIR] = keys[at]
        table[row, COUNT] += 1
    return free_rows


@inline
def _bucket(buckets: Buckets, left: int, right: int) -> np.uint64:
    hashed = (np.int64(left) * buckets.ids + right) * buckets.factor
    return np.uint64(hashed >> buckets.shift & (buckets.size - 1))


@kernel
def _count_buckets(tokens: Array, buckets: Buckets, counts: Array) -> None:
    for at in range(len(tokens) - 1):
        counts[_bucket(buckets, tokens[at], tokens[at + 1])] += 1


@kernel
def _pairs_in_buckets(wanted: Array, buckets: Buckets, tokens: Array) -> Array:
    pairs, found = np.empty(len(tokens), np.int64), 0
    for at in range(len(tokens) - 1):
        pairs[np.uint64(found)] = pack_pair(tokens[at], tokens[at + 1])
        found += wanted[_bucket(buckets, tokens[at], tokens[at + 1])] & (tokens[at] != SEPARATOR)
    return pairs[:found]

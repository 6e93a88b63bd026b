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
from seqmill.bpe.worker_pool import Crew

# (-count, pair). Of two ranks, the lesser merges first.
Rank = tuple[int, int]

# A table is a hash table of such rows, a power of two of them, with linear probing.
PAIR, COUNT = 0, 1
EMPTY = 0

_UNSEEN = (0, 0)  # a floor that keeps every pair that occurs


class Ranking(NamedTuple):
    """Every pair whose rank is less than `floor`, in no order. Pairs too long are left out."""

    pairs: Array
    counts: Array
    floor: Rank


@inline
def pair_of(left: int, right: int) -> int:
    return (left << 32) | right


@inline
def halves(pair: int) -> tuple[int, int]:
    return pair >> 32, pair & 0xFFFFFFFF


def hashed(pair: Any, size: int) -> Any:
    """A number below `size`, which is a power of two. Takes one pair or an array of them."""
    return (pair * 0x61C8864680B583EB >> 32) & (size - 1)


hash_of = inline(hashed)


@inline
def row_of(table: Array, pair: int) -> np.uint64:
    """The pair's row, or else the empty row where it belongs."""
    row = np.uint64(hash_of(pair, len(table)))
    while table[row, PAIR] != pair and table[row, PAIR] != EMPTY:
        row = (row + np.uint64(1)) & np.uint64(len(table) - 1)
    return row


def table_of(rankings: Sequence[Ranking], room: int = 0) -> Array:
    """The sums of these counts, with room for so many more pairs."""
    rows = table_rows(sum(len(ranking.pairs) for ranking in rankings) + room)
    table = np.zeros((rows, 2), np.int64)
    for ranking in rankings:
        _add(table, ranking.pairs, ranking.counts)
    return table


@kernel
def _add(table: Array, pairs: Array, counts: Array) -> None:
    for i in range(len(pairs)):
        row = row_of(table, pairs[i])
        table[row, PAIR] = pairs[i]
        table[row, COUNT] += counts[i]


def ranking_of(table: Array, floor: Rank) -> Ranking:
    rows = np.flatnonzero(table[:, COUNT] >= max(-floor[0], 1))
    return _above(table[rows, PAIR], table[rows, COUNT], floor)


def best(ranking: Ranking, most: int) -> Ranking:
    """The ranking with its floor raised until at most this many pairs are left."""
    pairs, counts, _ = ranking
    if len(pairs) <= most:
        return ranking
    count = -np.partition(-counts, most)[most]
    ties_kept = most - np.count_nonzero(counts > count)
    pair = np.partition(pairs[counts == count], ties_kept)[ties_kept]
    return _above(pairs, counts, (-int(count), int(pair)))


def _above(pairs: Array, counts: Array, floor: Rank) -> Ranking:
    kept = np.flatnonzero(counts + (pairs < floor[1]) > -floor[0])
    return Ranking(pairs[kept], counts[kept], floor)


def count_pairs(
    corpus: Corpus, lengths: Array, longest: int, floor: Rank, most: int, max_rows: int, crew: Crew
) -> Ranking:
    """The `most` best pairs of a compact corpus. `lengths` has each token's length in symbols.

    The table grows up to `max_rows`, which must hold all the pairs of any one left token. Beyond
    that, each scan counts only a range of left tokens.
    """
    ranking = Ranking(np.empty(0, np.int64), np.empty(0, np.int64), floor)
    rows = min(table_rows(most), max_rows)
    start, step = SEPARATOR + 1, len(lengths)
    while start < len(lengths):
        stripes = crew.stripes(len(corpus.slots) - 1, most=max_rows // (2 * rows))
        table = _count_stripes(corpus, stripes, range(start, start + step), rows, crew)
        if table is not None:
            pairs, counts, _ = ranking_of(table, ranking.floor)
            left, right = np.divmod(pairs, 1 << 32)
            allowed = (right != SEPARATOR) & (lengths[left] + lengths[right] <= longest)
            pairs = np.append(ranking.pairs, pairs[allowed])
            counts = np.append(ranking.counts, counts[allowed])
            ranking = best(Ranking(pairs, counts, ranking.floor), most)
            start, step = start + step, 2 * step
        elif rows < max_rows:
            rows = min(4 * rows, max_rows)
        else:
            step = (step + 1) // 2
    return ranking


def _count_stripes(
    corpus: Corpus, stripes: list[tuple[int, int]], lefts: range, rows: int, crew: Crew
) -> Array | None:
    tables = np.zeros((len(stripes), rows, 2), np.int64)
    fitted = crew.run(
        partial(_count, corpus.part(start, stop + 1), lefts.start, lefts.stop, tables[i])
        for i, (start, stop) in enumerate(stripes)
    )
    if not all(fitted):
        return None
    return tables[0] if len(tables) == 1 else table_of([ranking_of(t, _UNSEEN) for t in tables])


@kernel
def _count(corpus: Corpus, start: int, stop: int, table: Array) -> bool:
    """Count the pairs whose left token is in `range(start, stop)`. False if they do not fit."""
    slots, weights = corpus
    room = len(table) // 2
    for position in range(len(slots) - 1):
        if start <= slots[position] < stop:
            pair = pair_of(slots[position], slots[position + 1])
            row = row_of(table, pair)
            if table[row, PAIR] == EMPTY:
                if room == 0:
                    return False
                room -= 1
                table[row, PAIR] = pair
            table[row, COUNT] += weights[position] if len(weights) else 1
    return True

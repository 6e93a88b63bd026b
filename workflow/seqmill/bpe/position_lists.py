"""Where the pairs that will merge next are: the index that one epoch works from."""

from functools import partial
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.intrinsics import prefetch
from seqmill.base.kernels import kernel
from seqmill.bpe.pair_counts import Ranking, hash_of, hashed, pair_of
from seqmill.bpe.worker_pool import Crew

_BLOCK = 1024
_PREFETCH_AHEAD = 16  # there are too many lists for the processor to foresee the writes


class PairLists(NamedTuple):
    """The positions of the chosen pairs, in ascending order.

    Pairs are listed by hash bucket, so the scans never compare one. A list therefore holds a few
    positions of other pairs, and merges leave more behind: its reader must check each.
    """

    positions: Array  # uint32 or int64. What follows the last list is free.
    bounds: Array  # bucket b's list is positions[bounds[b] : bounds[b + 1]]
    readers: Array  # for each bucket, the number of chosen pairs in it


def list_pairs(
    slots: Array, candidates: Ranking, positions: Array, budget: int, buckets: int, crew: Crew
) -> tuple[Ranking, PairLists]:
    """Choose the best candidates whose lists fit the budget, and list them in a compact corpus.

    The very best is always chosen, but gets no list if `positions` cannot hold it.
    """
    stripes = [(slots[start : stop + 1], start) for start, stop in crew.stripes(len(slots) - 1)]
    sizes = np.zeros((len(stripes), buckets), positions.dtype)
    crew.run(partial(_measure, stripe, sizes[i]) for i, (stripe, _) in enumerate(stripes))
    totals = sizes.sum(axis=0, dtype=np.int64)

    chosen = _choose(candidates, totals, budget)
    readers = np.bincount(hashed(chosen.pairs, buckets), minlength=buckets)
    wanted = (readers > 0) & (totals <= len(positions))
    bounds = bounds_of(totals * wanted)

    # Within a list, each stripe writes after the stripes before it.
    cursors = np.empty_like(sizes)
    cursors[0] = bounds[:-1]
    for i in range(1, len(stripes)):
        cursors[i] = cursors[i - 1] + sizes[i - 1]
    crew.run(
        partial(_fill, stripe, start, wanted, cursors[i], positions)
        for i, (stripe, start) in enumerate(stripes)
    )
    return chosen, PairLists(positions, bounds, readers)


def _choose(candidates: Ranking, sizes: Array, budget: int) -> Ranking:
    order = np.lexsort((candidates.pairs, -candidates.counts))
    pairs, counts = candidates.pairs[order], candidates.counts[order]
    buckets, first_reader = np.unique(hashed(pairs, len(sizes)), return_index=True)
    costs = np.zeros(len(pairs), np.int64)
    costs[first_reader] = sizes[buckets]
    fitting = max(1, int(np.searchsorted(np.cumsum(costs), budget, side="right")))
    if fitting == len(pairs):
        return Ranking(pairs, counts, candidates.floor)
    return Ranking(pairs[:fitting], counts[:fitting], (-int(counts[fitting]), int(pairs[fitting])))


@kernel
def _measure(slots: Array, sizes: Array) -> None:
    for position in range(len(slots) - 1):
        pair = pair_of(slots[position], slots[position + 1])
        sizes[np.uint64(hash_of(pair, len(sizes)))] += 1


@kernel
def _fill(slots: Array, offset: int, wanted: Array, cursors: Array, positions: Array) -> None:
    hits = np.empty(_BLOCK, np.uint32)
    buckets = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(slots) - 1, _BLOCK):
        # Three plain loops over a block beat one loop with a branch.
        block = slots[start : start + _BLOCK + 1]
        for i in range(len(block) - 1):
            buckets[i] = hash_of(pair_of(block[i], block[i + 1]), len(wanted))
        found = 0
        for i in range(len(block) - 1):
            hits[np.uint64(found)] = i
            found += wanted[buckets[i]]
        for i in range(found):
            bucket = buckets[hits[i]]
            cursor = cursors[bucket]
            prefetch(positions, cursor + _PREFETCH_AHEAD)
            positions[cursor] = offset + start + hits[i]
            cursors[bucket] = cursor + 1

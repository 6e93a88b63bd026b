"""Where the pairs that will merge next are: the index that one epoch works from."""

from functools import partial
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.intrinsics import prefetch
from seqmill.base.kernels import kernel
from seqmill.bpe.pair_counts import PairCounts, hash_pair, hash_pairs, pack_pair
from seqmill.bpe.worker_pool import WorkerPool

_BLOCK = 1024
_PREFETCH_AHEAD = 16  # there are too many lists for the processor to foresee the writes


class PositionLists(NamedTuple):
    """The positions of the chosen pairs, in ascending order.

    Pairs are listed by hash bucket, so the scans never compare one. A list therefore holds a few
    positions of other pairs, and merges leave more behind: its reader must check each.
    """

    positions: Array  # uint32 or int64. What follows the last list is free.
    bounds: Array  # bucket b's list is positions[bounds[b] : bounds[b + 1]]
    chosen_in_bucket: Array  # for each bucket, the number of chosen pairs in it


def build_lists(
    slots: Array,
    candidates: PairCounts,
    positions: Array,
    budget: int,
    buckets: int,
    pool: WorkerPool,
) -> tuple[PairCounts, PositionLists]:
    """Choose the best candidates whose lists fit the budget, and list them in a compact corpus.

    The very best is always chosen, but gets no list if `positions` cannot hold it.
    """
    chunks = [(slots[start : stop + 1], start) for start, stop in pool.split_range(len(slots) - 1)]
    sizes = np.zeros((len(chunks), buckets), positions.dtype)
    pool.run(partial(_count_buckets, chunk, sizes[i]) for i, (chunk, _) in enumerate(chunks))
    totals = sizes.sum(axis=0, dtype=np.int64)

    chosen = _choose_pairs(candidates, totals, budget)
    chosen_in_bucket = np.bincount(hash_pairs(chosen.pairs, buckets), minlength=buckets)
    wanted = (chosen_in_bucket > 0) & (totals <= len(positions))
    bounds = bounds_of(totals * wanted)

    # Within a list, each stripe writes after the stripes before it.
    cursors = np.empty_like(sizes)
    cursors[0] = bounds[:-1]
    for i in range(1, len(chunks)):
        cursors[i] = cursors[i - 1] + sizes[i - 1]
    pool.run(
        partial(_fill_lists, chunk, start, wanted, cursors[i], positions)
        for i, (chunk, start) in enumerate(chunks)
    )
    return chosen, PositionLists(positions, bounds, chosen_in_bucket)


def _choose_pairs(candidates: PairCounts, sizes: Array, budget: int) -> PairCounts:
    order = np.lexsort((candidates.pairs, -candidates.counts))
    pairs, counts = candidates.pairs[order], candidates.counts[order]
    buckets, first_in_bucket = np.unique(hash_pairs(pairs, len(sizes)), return_index=True)
    costs = np.zeros(len(pairs), np.int64)
    costs[first_in_bucket] = sizes[buckets]
    fitting = max(1, int(np.searchsorted(np.cumsum(costs), budget, side="right")))
    if fitting == len(pairs):
        return PairCounts(pairs, counts, candidates.cutoff)
    return PairCounts(
        pairs[:fitting], counts[:fitting], (-int(counts[fitting]), int(pairs[fitting]))
    )


@kernel
def _count_buckets(slots: Array, sizes: Array) -> None:
    for position in range(len(slots) - 1):
        pair = pack_pair(slots[position], slots[position + 1])
        sizes[np.uint64(hash_pair(pair, len(sizes)))] += 1


@kernel
def _fill_lists(slots: Array, offset: int, wanted: Array, cursors: Array, positions: Array) -> None:
    hits = np.empty(_BLOCK, np.uint32)
    buckets = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(slots) - 1, _BLOCK):
        # Three plain loops over a block beat one loop with a branch.
        block = slots[start : start + _BLOCK + 1]
        for i in range(len(block) - 1):
            buckets[i] = hash_pair(pack_pair(block[i], block[i + 1]), len(wanted))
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

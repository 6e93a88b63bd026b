"""The index that one epoch works from: the positions of the pairs that will merge next."""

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
    """One list for each hash bucket with a chosen pair in it, each in ascending order.

    Listing by bucket spares the scans a look-up of each pair. A list holds every position of its
    chosen pairs, but also those of other pairs in the bucket and, after merges, stale ones. So
    whoever reads a list must check each position against the corpus.
    """

    positions: Array  # uint32 or int64. What follows the last list is for `epoch.NewTokens`.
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
    """Choose the best candidates whose lists hold at most `budget` positions, and list them.

    `slots` is a compact corpus, and the lists are written to `positions`. Returns the chosen pairs
    and their lists. The best pair is always chosen; its list is empty if it would not fit.
    """
    chunks = [(slots[start : stop + 1], start) for start, stop in pool.split_range(len(slots) - 1)]
    sizes = np.zeros((len(chunks), buckets), positions.dtype)
    pool.run(partial(_count_buckets, chunk, sizes[i]) for i, (chunk, _) in enumerate(chunks))
    totals = sizes.sum(axis=0, dtype=np.int64)

    chosen = _choose_pairs(candidates, totals, budget)
    chosen_in_bucket = np.bincount(hash_pairs(chosen.pairs, buckets), minlength=buckets)
    wanted = (chosen_in_bucket > 0) & (totals <= len(positions))
    bounds = bounds_of(totals * wanted)

    # Within a list, each chunk writes after the chunks before it, which keeps the list in order.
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
    """The best candidates, at least one, whose buckets' `sizes` add up to at most `budget`."""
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
    """Add to `sizes` the number of positions whose pair falls in each bucket."""
    for position in range(len(slots) - 1):
        pair = pack_pair(slots[position], slots[position + 1])
        sizes[np.uint64(hash_pair(pair, len(sizes)))] += 1


@kernel
def _fill_lists(slots: Array, offset: int, wanted: Array, cursors: Array, positions: Array) -> None:
    """Write each position whose bucket is `wanted` at that bucket's cursor, and advance the cursor.

    `slots` is a chunk of the corpus that starts at position `offset`.
    """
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

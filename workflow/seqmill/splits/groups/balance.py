"""Assigning whole groups to splits, so that each split's size comes close to its share."""

from itertools import combinations

import numpy as np

from seqmill.base.arrays import Array

MOST_TRIED = 1_000_000  # with at most this many possible assignments, all are tried
EXCHANGED_GROUPS = 100  # per split, that one exchange between two splits may move
FINEST_SUMS = 1 << 20


def deal(sizes: Array, shares: Array) -> Array:
    """Return the index of each group's split. Order breaks ties, so shuffle the groups first.

    The last share is that of `train`. No split stays empty if there are enough groups.
    """
    targets = shares * sizes.sum()
    if len(shares) ** min(len(sizes), 64) <= MOST_TRIED:
        return _best_of_all(sizes, targets)
    splits = _first_fit(sizes, targets)
    while True:
        before = error = _error(np.bincount(splits, sizes, len(targets)), targets)
        for pair in combinations(range(len(targets)), 2):
            changed = _exchange(splits, sizes, targets, *pair)
            if (new_error := _error(np.bincount(changed, sizes, len(targets)), targets)) < error:
                splits, error = changed, new_error
        if error == before:
            return splits


def _error(totals: Array, targets: Array) -> Array:
    """Sum the squared deviations from the targets along the last axis.

    An empty split adds a penalty that outweighs them, and an empty `train` adds it twice.
    """
    worst = 4 * targets.sum() ** 2
    empty = (totals == 0).sum(axis=-1) + (totals[..., -1] == 0)
    error: Array = ((totals - targets) ** 2).sum(axis=-1) + worst * empty
    return error


def _best_of_all(sizes: Array, targets: Array) -> Array:
    count = len(targets)
    totals = np.zeros((1, count))
    for size in sizes:
        totals = (totals[:, None] + size * np.eye(count)).reshape(-1, count)
    best = int(_error(totals, targets).argmin())
    return np.array([best // count**digit % count for digit in range(len(sizes))][::-1], np.int64)


def _first_fit(sizes: Array, targets: Array) -> Array:
    """Fill each held-out split with the first groups that fit it."""
    train = len(targets) - 1
    splits = np.full(len(sizes), train)
    for split in range(train):
        room = round(targets[split])
        while len(fitting := np.flatnonzero((splits == train) & (sizes <= room))):
            taken = fitting[np.cumsum(sizes[fitting]) <= room]
            splits[taken] = split
            room -= sizes[taken].sum()
    return splits


def _exchange(splits: Array, sizes: Array, targets: Array, one: int, other: int) -> Array:
    """Redistribute some groups between two splits, by the subset sum with the least error."""
    sides = [np.flatnonzero(splits == split) for split in (one, other)]
    taken = (max(EXCHANGED_GROUPS, 2 * EXCHANGED_GROUPS - len(side)) for side in sides[::-1])
    free = np.sort(np.concatenate([s[:count] for s, count in zip(sides, taken, strict=True)]))
    unit = int(sizes[free].sum()) // FINEST_SUMS + 1
    weights = np.maximum(sizes[free] // unit, 1).tolist()
    reachable = [1]  # item i has a bit for each sum that the first i groups can make
    for weight in weights:
        reachable.append(reachable[-1] | reachable[-1] << weight)
    bits = np.frombuffer(reachable[-1].to_bytes(sum(weights) // 8 + 1, "little"), np.uint8)
    sums = np.flatnonzero(np.unpackbits(bits, bitorder="little"))

    totals = np.bincount(splits, sizes, len(targets))
    totals = np.tile(totals - np.bincount(splits[free], sizes[free], len(targets)), (len(sums), 1))
    totals[:, one] += unit * sums
    totals[:, other] += unit * (sum(weights) - sums)
    wanted, changed = int(sums[_error(totals, targets).argmin()]), splits.copy()
    for index in reversed(range(len(free))):
        is_needed = not reachable[index] >> wanted & 1
        changed[free[index]] = one if is_needed else other
        wanted -= weights[index] * is_needed
    return changed

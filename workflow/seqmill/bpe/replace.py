"""Apply one merge to the corpus, by walking a list of the places where its pair may be.

A long list is cut into shares. The leading thread posts them, and it and its helpers claim them
one by one, so a helper that has no core to run on holds nobody up.
"""

from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.intrinsics import atomic_add, atomic_read, atomic_write, prefetch, sleep
from seqmill.base.kernels import inline, kernel
from seqmill.bpe.corpus import Corpus

NOWHERE = -1
BEFORE, AFTER = 0, 1

SHARE = np.dtype(
    [
        ("left", np.int64),
        ("right", np.int64),
        ("token", np.int64),  # what the two become
        ("left_width", np.int64),  # in slots
        ("width", np.int64),
        ("listed", np.int64),  # if not, every slot from start to stop is tried
        ("start", np.int64),  # the list is positions[start:stop]
        ("stop", np.int64),
        ("shift", np.int64),  # how far past the pair's first slot the list points
        ("output", np.int64),  # where in positions to list the new token, or NOWHERE
        ("made", np.int64),  # result: the number of replacements
        ("seen", np.int64),  # result: the number of neighbours
    ]
)

# Signals: whether the epoch is to go on, and two counts of the shares after the leader's own.
RUNNING, _UNCLAIMED, _UNFINISHED = 0, 1, 2

_BLOCK = 32
_PREFETCH_AHEAD = 64
_SPINS = 200_000  # about 50 microseconds
_NAP_MICROSECONDS = 50


class Workbench(NamedTuple):
    """What the threads have in common. The first three arrays have a row for each share.

    A neighbour is `2 * token + side`, where the side is BEFORE or AFTER the replaced pair.
    """

    shares: Array
    tallies: Array  # for each neighbour, its weighted count; all zero between merges
    neighbours: Array  # those whose tally is not zero
    signals: Array
    least_share: int  # a shorter list is not worth handing over


def workbench(threads: int, tokens: int, least_share: int) -> Workbench:
    return Workbench(
        shares=np.zeros(threads, SHARE),
        tallies=np.zeros((threads, 2 * tokens), np.int64),
        neighbours=np.zeros((threads, 2 * tokens + 1), np.uint32),
        signals=np.zeros(3, np.int64),
        least_share=least_share,
    )


@kernel
def replace(corpus: Corpus, positions: Array, bench: Workbench) -> None:
    """Carry out the merge that share 0 describes, and leave all the results in row 0."""
    shares = _cut(positions, bench.shares, bench.least_share)
    if shares > 1:
        atomic_write(bench.signals, _UNFINISHED, shares - 1)
        atomic_write(bench.signals, _UNCLAIMED, shares - 1)
    _walk(corpus, positions, bench, np.int64(0))  # a literal 0 would compile a second copy
    if shares > 1:
        assist(corpus, positions, bench, np.int64(_UNFINISHED))
    for row in range(1, shares):
        _gather(positions, bench, row)


@kernel
def assist(corpus: Corpus, positions: Array, bench: Workbench, signal: int | np.int64) -> None:
    """Walk the shares that are posted, until the signal is zero."""
    signals = bench.signals
    idle = 0
    while atomic_read(signals, signal):
        row = atomic_add(signals, _UNCLAIMED, -1) if atomic_read(signals, _UNCLAIMED) > 0 else 0
        if row > 0:
            _walk(corpus, positions, bench, row)
            atomic_add(signals, _UNFINISHED, -1)
            idle = 0
        elif idle < _SPINS:
            idle += 1
        else:
            sleep(_NAP_MICROSECONDS)


@inline
def _cut(positions: Array, shares: Array, least_share: int) -> int:
    """Divide share 0, and return the number of shares.

    Cuts fall between positions more than the new token's width apart. Some token that this merge
    leaves alone then parts the two sides, and neither reads a slot that the other writes.
    """
    start, stop = shares[0].start, shares[0].stop
    wanted = min(len(shares), (stop - start) // least_share) if shares[0].listed else 1
    for row in range(1, wanted):
        last = shares[row - 1]
        cut = max(start + (stop - start) * row // wanted, last.start + 1)
        while cut < stop and positions[cut] <= positions[cut - 1] + last.width:
            cut += 1
        if cut == stop:
            return row
        shares[row] = last
        shares[row].start = last.stop = cut
        if last.output != NOWHERE:
            shares[row].output += cut - last.start
    return max(wanted, 1)


@kernel
def _walk(corpus: Corpus, positions: Array, bench: Workbench, row: int | np.int64) -> None:
    slots, weights = corpus
    share, tally, neighbours = bench.shares[row], bench.tallies[row], bench.neighbours[row]
    left, right, token = share.left, share.right, share.token
    left_width, width = share.left_width, share.width
    listed, stop, shift, output = share.listed, share.stop, share.shift, share.output
    hits = np.empty(_BLOCK, np.int64)
    made = seen = 0
    for block in range(share.start, stop, _BLOCK):
        # First find the pair, without a branch, so that many reads can be under way at once.
        found = 0
        for i in range(block, min(block + _BLOCK, stop)):
            at = i
            if listed:
                prefetch(slots, positions[np.uint64(min(i + _PREFETCH_AHEAD, stop - 1))])
                at = max(positions[np.uint64(i)] - shift, 0)
            hits[np.uint64(found)] = at
            found += (slots[np.uint64(at)] == left) & (slots[np.uint64(at + left_width)] == right)

        for i in range(found):
            at = hits[i]
            if slots[np.uint64(at)] != left:  # in `a a a`, the first replacement undoes the second
                continue
            before, after = slots[np.uint64(at - 1)], slots[np.uint64(at + width)]
            weight = weights[at] if len(weights) else 1
            seen = _note(tally, neighbours, seen, 2 * max(before, ~before) + BEFORE, weight)
            seen = _note(tally, neighbours, seen, 2 * after + AFTER, weight)
            slots[np.uint64(at)] = token
            slots[np.uint64(at + left_width)] = slots[np.uint64(at + width - 1)] = ~token
            if output != NOWHERE:
                positions[np.uint64(output + made)] = at
            made += 1
    share.made, share.seen = made, seen


@inline
def _note(tally: Array, neighbours: Array, seen: int, neighbour: int, weight: int) -> int:
    so_far: int = tally[np.uint64(neighbour)]
    tally[np.uint64(neighbour)] = so_far + weight
    neighbours[np.uint64(seen)] = neighbour
    return seen + (so_far == 0)


@inline
def _gather(positions: Array, bench: Workbench, row: int) -> None:
    """Add a share's results to those in row 0."""
    whole, share = bench.shares[0], bench.shares[row]
    if whole.output != NOWHERE:
        source, target = positions[share.output :], positions[whole.output + whole.made :]
        for i in range(share.made):
            target[i] = source[i]
    whole.made += share.made
    tally, neighbours, seen = bench.tallies[0], bench.neighbours[0], whole.seen
    for neighbour in bench.neighbours[row, : share.seen]:
        seen = _note(tally, neighbours, seen, neighbour, bench.tallies[row, neighbour])
        bench.tallies[row, neighbour] = 0
    whole.seen = seen

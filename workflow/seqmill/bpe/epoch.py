"""The merge loop: make merges for as long as one set of position lists serves."""

import heapq
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.intrinsics import atomic_read
from seqmill.base.kernels import inline, kernel
from seqmill.bpe.corpus import SEPARATOR, Corpus
from seqmill.bpe.pair_counts import COUNT, PAIR, Rank, Ranking, halves, hash_of, pair_of, row_of
from seqmill.bpe.position_lists import PairLists
from seqmill.bpe.replace import AFTER, BEFORE, NOWHERE, RUNNING, Workbench, replace


class Vocabulary(NamedTuple):
    """The separator, the alphabet and the merged tokens, by id, and the limits on new ones."""

    size: Array  # one number: the tokens so far
    halves: Array  # (ids, 2): what each was merged from
    lengths: Array  # in symbols
    replaced: Array  # the weighted number of replacements that made each
    longest: int
    forbidden: Array  # spelling i is forbidden[forbidden_bounds[i] : forbidden_bounds[i + 1]]
    forbidden_bounds: Array


@kernel
def run_epoch(
    corpus: Corpus,
    vocabulary: Vocabulary,
    table: Array,
    room: int,
    floor: Rank,
    chosen: Ranking,
    lists: PairLists,
    bench: Workbench,
    patience: int,
) -> None:
    """Merge pairs of a compact corpus, best first, while their rank is less than `chosen.floor`.

    `table` counts every pair whose rank is less than `floor`, and can take `room` more. The epoch
    ends early when that runs out, or once more than `patience` positions were read in vain.
    """
    first = vocabulary.size[0]
    ids = len(vocabulary.lengths)
    widths = np.ones(ids, np.int64)  # in slots
    # Each token of this epoch has a list of the places where it was made, if there was space.
    list_starts, list_sizes = np.full(ids, NOWHERE), np.full(ids, len(corpus.slots))
    free = lists.bounds[-1]
    # Counts only fall, so a rank in the queue is at worst too good, and is put right when popped.
    queue = [(-chosen.counts[i], chosen.pairs[i]) for i in range(len(chosen.pairs))]
    job = bench.shares[0]

    while queue and vocabulary.size[0] < ids and atomic_read(bench.signals, RUNNING):
        token = vocabulary.size[0]
        if room < 2 * token or patience < 0:
            break
        queued, pair = heapq.heappop(queue)
        row = row_of(table, pair)
        rank = (-table[row, COUNT], pair)
        if rank[0] != queued:
            if rank < chosen.floor:
                heapq.heappush(queue, rank)
            continue
        left, right = halves(pair)
        vocabulary.halves[token, 0], vocabulary.halves[token, 1] = left, right
        vocabulary.lengths[token] = vocabulary.lengths[left] + vocabulary.lengths[right]
        if _is_forbidden(vocabulary, token):
            table[row, COUNT] = 0
            continue

        # Find a list that covers the pair: its own, or else that of a half made in this epoch.
        if left < first and right < first:
            bucket = hash_of(pair, len(lists.readers))
            start, size = lists.bounds[bucket], lists.bounds[bucket + 1] - lists.bounds[bucket]
            shift, reusable = 0, lists.readers[bucket] == 1
        else:
            half = left if list_sizes[left] <= list_sizes[right] else right
            start, size = list_starts[half], list_sizes[half]
            shift, reusable = (0 if half == left else widths[left]), False
            if start == NOWHERE:
                break
        job.listed = size > 0
        if not job.listed:
            start, size, job.output = 0, len(corpus.slots) - 1, NOWHERE
        elif reusable:
            job.output = start
        else:
            job.output = free if free + size <= len(lists.positions) else NOWHERE

        widths[token] = widths[left] + widths[right]
        job.left, job.right, job.token = left, right, token
        job.left_width, job.width = widths[left], widths[token]
        job.start, job.stop, job.shift = start, start + size, shift
        replace(corpus, lists.positions, bench)

        if job.output != NOWHERE:
            list_starts[token], list_sizes[token] = job.output, job.made
            free = max(free, job.output + job.made)
        if not reusable:
            patience -= size - job.made
        room -= _update_counts(vocabulary, table, floor, queue, chosen.floor, bench)
        table[row, COUNT] = 0
        vocabulary.size[0] += 1


@kernel
def _update_counts(
    vocabulary: Vocabulary,
    table: Array,
    floor: Rank,
    queue: list[Rank],
    queue_floor: Rank,
    bench: Workbench,
) -> int:
    """Turn the last merge's tallies into counts, and return the number of rows that this took.

    Where `x a b y` became `x T y`, the pairs `x a` and `b y` lose what `x T` and `T y` gain.
    """
    job, tally, lengths = bench.shares[0], bench.tallies[0], vocabulary.lengths
    left, right, token = job.left, job.right, job.token
    # In `a b a b`, the first replacement saw an `a` after it that the second then took away.
    doubled = tally[2 * token + BEFORE]
    replaced = added = 0
    for neighbour in bench.neighbours[0, : job.seen]:
        other, side = neighbour >> 1, neighbour & 1
        count = tally[neighbour]
        tally[neighbour] = 0
        replaced += count * (side == AFTER)
        if other == SEPARATOR:
            continue
        if side == BEFORE:
            lost, gained = pair_of(other, left), pair_of(other, token)
        else:
            lost, gained = pair_of(right, other), pair_of(token, other)
        if other != token:
            # A forgotten pair lands on an empty row, whose count means nothing.
            table[row_of(table, lost), COUNT] -= count
        if side == AFTER and other == left:
            count -= doubled
        rank = (-count, gained)
        if rank < floor and lengths[other] + lengths[token] <= vocabulary.longest:
            row = row_of(table, gained)
            table[row, PAIR], table[row, COUNT] = gained, count
            added += 1
            if rank < queue_floor:
                heapq.heappush(queue, rank)
    vocabulary.replaced[token] = replaced
    return added


@inline
def _is_forbidden(vocabulary: Vocabulary, token: int) -> bool:
    bounds = vocabulary.forbidden_bounds
    for spelling in range(len(bounds) - 1):
        start, length = bounds[spelling], bounds[spelling + 1] - bounds[spelling]
        if length == vocabulary.lengths[token]:
            for index in range(length):
                if _symbol_at(vocabulary, token, index) != vocabulary.forbidden[start + index]:
                    break
            else:
                return True
    return False


@inline
def _symbol_at(vocabulary: Vocabulary, token: int, index: int) -> int:
    while vocabulary.lengths[token] > 1:
        left = vocabulary.halves[token, 0]
        if index < vocabulary.lengths[left]:
            token = left
        else:
            token, index = vocabulary.halves[token, 1], index - vocabulary.lengths[left]
    return token

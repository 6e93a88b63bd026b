"""The merge loop: make merges for as long as one set of position lists serves."""

import heapq

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.intrinsics import atomic_read
from seqmill.base.kernels import kernel
from seqmill.bpe.corpus import SEPARATOR, Corpus
from seqmill.bpe.pair_counts import (
    COUNT,
    PAIR,
    PairCounts,
    Rank,
    find_row,
    hash_pair,
    pack_pair,
    unpack_pair,
)
from seqmill.bpe.position_lists import PositionLists
from seqmill.bpe.replace import AFTER, BEFORE, NO_LIST, RUNNING, SharedState, replace_pair
from seqmill.bpe.vocabulary import Vocabulary, is_forbidden


@kernel
def run_epoch(
    corpus: Corpus,
    vocabulary: Vocabulary,
    table: Array,
    free_rows: int,
    cutoff: Rank,
    chosen: PairCounts,
    lists: PositionLists,
    shared: SharedState,
    max_misses: int,
) -> None:
    """Merge pairs of a compact corpus, best first, while their rank is less than `chosen.floor`.

    `table` counts every pair whose rank is less than `cutoff`, and can take `free_rows` more. The
    epoch ends early when that runs out, or after more than `max_misses` reads in vain.
    """
    first = vocabulary.size[0]
    ids = len(vocabulary.lengths)
    widths = np.ones(ids, np.int64)  # in slots
    # Each token of this epoch has a list of the places where it was made, if there was space.
    list_starts, list_sizes = np.full(ids, NO_LIST), np.full(ids, len(corpus.slots))
    free = lists.bounds[-1]
    # Counts only fall, so a rank in the queue is at worst too good, and is put right when popped.
    queue = [(-chosen.counts[i], chosen.pairs[i]) for i in range(len(chosen.pairs))]
    task = shared.tasks[0]

    while queue and vocabulary.size[0] < ids and atomic_read(shared.atomics, RUNNING):
        token = vocabulary.size[0]
        if free_rows < 2 * token or max_misses < 0:
            break
        queued, pair = heapq.heappop(queue)
        row = find_row(table, pair)
        rank = (-table[row, COUNT], pair)
        if rank[0] != queued:
            if rank < chosen.cutoff:
                heapq.heappush(queue, rank)
            continue
        left, right = unpack_pair(pair)
        vocabulary.halves[token, 0], vocabulary.halves[token, 1] = left, right
        vocabulary.lengths[token] = vocabulary.lengths[left] + vocabulary.lengths[right]
        if is_forbidden(vocabulary, token):
            table[row, COUNT] = 0
            continue

        # Find a list that covers the pair: its own, or else that of a half made in this epoch.
        if left < first and right < first:
            bucket = hash_pair(pair, len(lists.chosen_in_bucket))
            start, size = lists.bounds[bucket], lists.bounds[bucket + 1] - lists.bounds[bucket]
            shift, reusable = 0, lists.chosen_in_bucket[bucket] == 1
        else:
            half = left if list_sizes[left] <= list_sizes[right] else right
            start, size = list_starts[half], list_sizes[half]
            shift, reusable = (0 if half == left else widths[left]), False
            if start == NO_LIST:
                break
        task.listed = size > 0
        if not task.listed:
            start, size, task.output = 0, len(corpus.slots) - 1, NO_LIST
        elif reusable:
            task.output = start
        else:
            task.output = free if free + size <= len(lists.positions) else NO_LIST

        widths[token] = widths[left] + widths[right]
        task.left, task.right, task.token = left, right, token
        task.left_width, task.width = widths[left], widths[token]
        task.start, task.stop, task.shift = start, start + size, shift
        replace_pair(corpus, lists.positions, shared)

        if task.output != NO_LIST:
            list_starts[token], list_sizes[token] = task.output, task.replacements
            free = max(free, task.output + task.replacements)
        if not reusable:
            max_misses -= size - task.replacements
        free_rows -= _update_counts(vocabulary, table, cutoff, queue, chosen.cutoff, shared)
        table[row, COUNT] = 0
        vocabulary.size[0] += 1


@kernel
def _update_counts(
    vocabulary: Vocabulary,
    table: Array,
    cutoff: Rank,
    queue: list[Rank],
    queue_cutoff: Rank,
    shared: SharedState,
) -> int:
    """Turn the last merge's tallies into counts, and return the number of rows that this took.

    Where `x a b y` became `x T y`, the pairs `x a` and `b y` lose what `x T` and `T y` gain.
    """
    task, counts, lengths = shared.tasks[0], shared.neighbour_counts[0], vocabulary.lengths
    left, right, token = task.left, task.right, task.token
    # In `a b a b`, the first replacement saw an `a` after it that the second then took away.
    doubled = counts[2 * token + BEFORE]
    replaced = added = 0
    for neighbour in shared.neighbours[0, : task.distinct]:
        other, side = neighbour >> 1, neighbour & 1
        count = counts[neighbour]
        counts[neighbour] = 0
        replaced += count * (side == AFTER)
        if other == SEPARATOR:
            continue
        if side == BEFORE:
            lost, gained = pack_pair(other, left), pack_pair(other, token)
        else:
            lost, gained = pack_pair(right, other), pack_pair(token, other)
        if other != token:
            # A forgotten pair lands on an empty row, whose count means nothing.
            table[find_row(table, lost), COUNT] -= count
        if side == AFTER and other == left:
            count -= doubled
        rank = (-count, gained)
        if rank < cutoff and lengths[other] + lengths[token] <= vocabulary.max_length:
            row = find_row(table, gained)
            table[row, PAIR], table[row, COUNT] = gained, count
            added += 1
            if rank < queue_cutoff:
                heapq.heappush(queue, rank)
    vocabulary.replaced[token] = replaced
    return added

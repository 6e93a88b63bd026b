"""The merge loop: take the best pair, replace it in the corpus, and update the counts."""

import heapq
from typing import Any, NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.intrinsics import atomic_read
from seqmill.base.kernels import inline, kernel
from seqmill.bpe.corpus import SEPARATOR, SlotCorpus
from seqmill.bpe.pair_counts import (
    COUNT,
    EMPTY,
    PAIR,
    PairCounts,
    Rank,
    clear_count,
    find_row,
    hash_pair,
    pack_pair,
    unpack_pair,
)
from seqmill.bpe.position_lists import PositionLists
from seqmill.bpe.replace import AFTER, BEFORE, NO_LIST, RUNNING, SharedState, replace_pair
from seqmill.bpe.vocabulary import MadeTokens, is_forbidden, propose_token


class NewTokens(NamedTuple):
    """What an epoch knows about the tokens that it has made. The first three arrays are by id.

    A pair with a new token in it has no position list of its own. So each new token gets a list
    of the positions where it was made, if `PositionLists.positions` has space left.
    """

    widths: Array  # in slots; 1 for a token from before the epoch
    list_starts: Array  # the index in `positions`, or NO_LIST
    list_sizes: Array  # longer than any list if there is none
    free_start: Array  # one number: the index from which `positions` is unused
    first_id: int


class Search(NamedTuple):
    """Where to look for one pair: at `positions[start : start + size]`, less `shift`."""

    start: int  # NO_LIST if this epoch cannot find the pair
    size: int
    shift: int
    listed: bool  # if not, `start` and `size` are a range of slots, and each is tried
    reusable: bool  # no other pair needs this list, so the new token's may overwrite it


@kernel
def run_epoch(
    corpus: SlotCorpus,
    vocabulary: MadeTokens,
    table: Array,
    free_rows: int,
    table_cutoff: Rank,
    chosen: PairCounts,
    lists: PositionLists,
    shared: SharedState,
    max_misses: int,
) -> None:
    """Merge the `chosen` pairs, and new pairs that rank among them, best first.

    Takes a compact `corpus`, the `lists` of the chosen pairs, and a count `table` that holds every
    pair that ranks before `table_cutoff`. Updates `corpus`, `lists`, `table` and `vocabulary` in
    place. Returns early if the table's `free_rows` run low, a pair has no list to find it by, or
    the misses in lists that several merges read pass `max_misses`.
    """
    new_tokens = _no_new_tokens(corpus, vocabulary, lists)
    queue = [(-chosen.counts[i], chosen.pairs[i]) for i in range(len(chosen.pairs))]
    task = shared.tasks[0]
    misses = 0

    while vocabulary.size[0] < len(vocabulary.lengths) and atomic_read(shared.atomics, RUNNING):
        token = vocabulary.size[0]
        # A merge can add two pairs for each token: one on either side of the new one.
        if free_rows < 2 * token or misses > max_misses:
            break
        pair = _pop_best_pair(queue, table, chosen.cutoff)
        if pair == EMPTY:
            break
        left, right = unpack_pair(pair)
        propose_token(vocabulary, left, right)
        if is_forbidden(vocabulary, token):
            clear_count(table, pair)
            continue

        search = _find_list(corpus, lists, new_tokens, left, right)
        if search.start == NO_LIST:
            break
        _prepare_task(task, search, lists, new_tokens, left, right, token)
        replace_pair(corpus, lists.positions, shared)
        _record_token(new_tokens, task)

        free_rows -= _update_counts(vocabulary, table, table_cutoff, queue, chosen.cutoff, shared)
        clear_count(table, pair)
        vocabulary.size[0] += 1
        if not search.reusable:  # a list that is read only once is not worth a new epoch
            misses += search.size - task.replacements


@inline
def _no_new_tokens(corpus: SlotCorpus, vocabulary: MadeTokens, lists: PositionLists) -> NewTokens:
    max_tokens = len(vocabulary.lengths)
    return NewTokens(
        widths=np.ones(max_tokens, np.int64),
        list_starts=np.full(max_tokens, NO_LIST),
        list_sizes=np.full(max_tokens, len(corpus.slots)),
        free_start=np.full(1, lists.bounds[-1]),
        first_id=vocabulary.size[0],
    )


@inline
def _pop_best_pair(queue: list[Rank], table: Array, queue_cutoff: Rank) -> int:
    """Take the best pair off the heap, or return EMPTY if none ranks before `queue_cutoff`.

    Merges lower counts in `table` only. A queued rank is thus at worst too good, and is corrected
    when it reaches the top.
    """
    while queue:
        queued, pair = heapq.heappop(queue)
        rank = (-table[find_row(table, pair), COUNT], pair)
        if rank[0] == queued:
            return pair
        if rank < queue_cutoff:
            heapq.heappush(queue, rank)
    return EMPTY


@inline
def _find_list(
    corpus: SlotCorpus, lists: PositionLists, new_tokens: NewTokens, left: int, right: int
) -> Search:
    """Say where to look for a pair, in one of three ways.

    Mostly that is a list: its bucket's or, if a half is new in this epoch, that token's. A pair
    whose list was too long to store is not `listed`, and the whole corpus is scanned. If no new
    half has a list, `start` is NO_LIST, which ends the epoch.
    """
    if left < new_tokens.first_id and right < new_tokens.first_id:
        bucket = hash_pair(pack_pair(left, right), len(lists.chosen_in_bucket))
        start, size = lists.bounds[bucket], lists.bounds[bucket + 1] - lists.bounds[bucket]
        shift, reusable = 0, lists.chosen_in_bucket[bucket] == 1
    else:
        half = left if new_tokens.list_sizes[left] <= new_tokens.list_sizes[right] else right
        start, size = new_tokens.list_starts[half], new_tokens.list_sizes[half]
        shift, reusable = (0 if half == left else new_tokens.widths[left]), False
    listed = size > 0
    if not listed:  # the list was too long to store, so scan the corpus
        start, size = 0, len(corpus.slots) - 1
    return Search(start, size, shift, listed, reusable)


@inline
def _prepare_task(
    task: Any,
    search: Search,
    lists: PositionLists,
    new_tokens: NewTokens,
    left: int,
    right: int,
    token: int,
) -> None:
    """Fill in a TASK record for the merge, and choose where the new token's list will go."""
    task.left, task.right, task.token = left, right, token
    task.left_width = new_tokens.widths[left]
    task.width = new_tokens.widths[left] + new_tokens.widths[right]
    task.start, task.stop = search.start, search.start + search.size
    task.listed, task.shift = search.listed, search.shift
    if not search.listed:
        task.output = NO_LIST
    elif search.reusable:
        task.output = search.start
    else:
        free = new_tokens.free_start[0]
        task.output = free if free + search.size <= len(lists.positions) else NO_LIST


@inline
def _record_token(new_tokens: NewTokens, task: Any) -> None:
    """Store the width and the position list of the token that a finished task made."""
    new_tokens.widths[task.token] = task.width
    if task.output != NO_LIST:
        new_tokens.list_starts[task.token] = task.output
        new_tokens.list_sizes[task.token] = task.replacements
        new_tokens.free_start[0] = max(new_tokens.free_start[0], task.output + task.replacements)


@kernel
def _update_counts(
    vocabulary: MadeTokens,
    table: Array,
    table_cutoff: Rank,
    queue: list[Rank],
    queue_cutoff: Rank,
    shared: SharedState,
) -> int:
    """Update `table` and `queue` after `replace_pair`, and return the number of table rows added.

    Where `x a b y` became `x T y`, the pairs `x a` and `b y` lose what `x T` and `T y` gain. A new
    pair enters the table if it ranks before `table_cutoff`, and the queue if before `queue_cutoff`.
    Also sets `vocabulary.replaced` for T, and zeroes the neighbour counts for the next merge.
    """
    task, counts, lengths = shared.tasks[0], shared.neighbour_counts[0], vocabulary.lengths
    left, right, token = task.left, task.right, task.token
    # In `a b a b`, the first replacement counts a `T a` that the second turns into `T T`.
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
        if other != token:  # in `a b a b`, the first replacement has subtracted `b a`
            # A pair that is not in the table lands on an empty row, whose count is never used.
            table[find_row(table, lost), COUNT] -= count
        if side == AFTER and other == left:
            count -= doubled
        rank = (-count, gained)
        if rank < table_cutoff and lengths[other] + lengths[token] <= vocabulary.max_length:
            row = find_row(table, gained)
            table[row, PAIR], table[row, COUNT] = gained, count
            added += 1
            if rank < queue_cutoff:
                heapq.heappush(queue, rank)
    vocabulary.replaced[token] = replaced
    return added

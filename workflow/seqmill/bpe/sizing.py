"""The sizes of the trainer's arrays. It imports no numba, so that the rules can size a job."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

_BYTES_IN_FLIGHT = 16  # for each token of a block, in the arrays that are made from it
_BYTES_PER_THREAD = 32 << 20


@dataclass(frozen=True)
class Sizing:
    """The types and sizes of the working arrays. They decide speed and memory, never results."""

    id_type: type[np.integer]
    position_type: type[np.integer]
    list_capacity: int  # the positions that all position lists together can hold
    buckets: int  # the hash buckets by which pairs are listed
    max_counted_pairs: int  # the pairs whose counts are carried into an epoch
    max_table_rows: int  # of the hash table in `count_pairs`
    max_threads: int  # more would not be faster
    min_task_size: int  # the fewest positions that are worth handing to another thread
    # The part of the corpus to list in one epoch. With more, most positions go stale before use.
    listed_fraction: float
    # An epoch ends after reading this many stale positions per slot: a new one then costs less.
    max_misses_per_slot: float


def choose_sizing(slots: int, ids: int) -> Sizing:
    """The sizing for a corpus of `slots` slots and a final vocabulary of `ids` tokens."""
    return Sizing(
        id_type=np.int16 if ids <= 1 << 15 else np.int32,
        position_type=np.uint32 if slots < 1 << 32 else np.int64,
        list_capacity=max(slots // 3, min(slots, 1 << 22)),
        buckets=table_rows(min(slots // 8 + 1, max(4 * ids, 1 << 12), 1 << 17)),
        max_counted_pairs=8 * ids,
        max_table_rows=table_rows(max(ids, slots // 256, min(slots, 1 << 19))),
        max_threads=min(1 + slots // (1 << 22), 16),
        min_task_size=1024,
        listed_fraction=0.55,
        max_misses_per_slot=1.0,
    )


def memory_needed(symbols: int, pieces: int, vocabulary: int, weighted: bool) -> int:
    """The most bytes that `train` takes, besides the interpreter and the caller's batch.

    `symbols` and `pieces` are as for `train`, `vocabulary` is the alphabet's size plus the
    number of merges, and `weighted` is whether the pieces have weights.
    """
    slots, ids = symbols + pieces + 1, vocabulary + 1
    sizing = choose_sizing(slots, ids)
    corpus = slots * (np.dtype(sizing.id_type).itemsize + 8 * weighted)
    lists = sizing.list_capacity * np.dtype(sizing.position_type).itemsize
    # These factors cover a table and numpy's temporary arrays. Counting and lists never coexist.
    counting = 72 * sizing.max_table_rows
    per_token = (3072 + 24 * sizing.max_threads) * ids
    per_bucket = (64 + 16 * sizing.max_threads) * sizing.buckets
    return corpus + max(lists, counting) + per_token + per_bucket + 8 * pieces + (32 << 20)


@dataclass(frozen=True)
class RoundSizing:
    """The sizes for training in rounds. They too decide speed and memory, never results."""

    threads: int
    block_size: int  # the tokens that a thread takes at a time, and the longest island
    most_buckets: int  # in which a thread counts pairs
    table_rows: int  # in which the best buckets' pairs are counted
    most_hot_pairs: int
    most_island_slots: int
    most_in_memory: int  # tokens. A stream this short is loaded whole.
    sample_size: int  # letters that the first round guesses from, at most
    least_step: int = 16  # and the sample is at most `1 / least_step` of the letters

    def buckets(self, ids: int) -> int:
        """The most buckets in which to count the pairs of `ids` tokens.

        Each pair has its own while they fit the processor's cache. Past that, about 16 share one.
        """
        return min(max(table_rows(ids * ids // 32 + 1), 1 << 22), self.most_buckets)

    def island_slots(self, length: int) -> int:
        """The most slots for a stream's islands. More cost more time than they save in rounds."""
        return min(max(length // 10, 1 << 21), self.most_island_slots)


def choose_round_sizing(memory: int, ids: int, threads: int) -> RoundSizing:
    """The sizing for training in rounds within `memory` bytes, which is at least `least_memory`."""
    threads = max(1, min(threads, 16, memory // _BYTES_PER_THREAD))
    block_size = 1 << 20 if memory >= 8 * _BYTES_PER_THREAD * threads else 1 << 18
    # Freed blocks stay with the allocator, so they count all along.
    free = memory - _BYTES_IN_FLIGHT * block_size * (threads + 2)

    def most_slots(weighted: bool) -> int:
        def need(slots: int) -> int:  # islands pass through a table on their way to the corpus
            return memory_needed(slots, 0, ids - 1, weighted) + 2 * slots * weighted

        return bisect_right(range(memory), free, key=need) - 1

    def power_of_two(at_most: int) -> int:
        return 1 << (at_most.bit_length() - 1)

    return RoundSizing(
        threads=threads,
        block_size=block_size,
        most_buckets=power_of_two(free // (8 * threads + 88)),
        table_rows=power_of_two(min(free // 128, max(64 * ids, 1 << 20))),
        most_hot_pairs=8 * ids,
        most_island_slots=most_slots(weighted=True),
        most_in_memory=most_slots(weighted=False),
        sample_size=min(1 << 24, free // 16),
    )


def least_memory(symbols: int, vocabulary: int) -> int:
    """The fewest bytes in which to train in rounds. With fewer islands, the rounds are too many."""
    slots = max(symbols // 500, 1 << 20)
    return memory_needed(slots, 0, vocabulary, True) + 2 * slots + 4 * _BYTES_IN_FLIGHT * (1 << 18)


def table_rows(pairs: int) -> int:
    """The rows, a power of two, of a hash table that this many pairs fill at most half."""
    return 1 << (2 * pairs - 1).bit_length()

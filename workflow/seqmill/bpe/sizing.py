"""The sizes of the trainer's arrays. It imports no numba, so that the rules can size a job."""

from dataclasses import dataclass

import numpy as np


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
    # An epoch ends after reading this many stale positions a slot: a new one then costs less.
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


def table_rows(pairs: int) -> int:
    """A hash table's rows: enough for this many pairs to fill at most half."""
    return 1 << (2 * pairs - 1).bit_length()

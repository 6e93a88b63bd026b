"""Cutting a stream at its cold pairs, and gathering the islands as a corpus with weights.

An island whose tokens fit in 63 bits is its own *key*, and is counted. A longer one seldom repeats,
and is kept as it comes.
"""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.kernels import inline, kernel
from seqmill.bpe.corpus import SEPARATOR, SlotCorpus
from seqmill.bpe.pair_counts import COUNT, EMPTY, PAIR, hash_pair, hash_pairs, pack_pair
from seqmill.bpe.rounds.counting import FULL, add_keys
from seqmill.bpe.rounds.stream import recut_blocks
from seqmill.bpe.sizing import table_rows
from seqmill.bpe.worker_pool import WorkerPool

_KEY_BITS = 63
_STEP = 4096  # tokens at a time, so that the arrays between two loops stay in the cache
# The distinct islands of DNA grow about as the stream's length to this power.
_GROWTH = 0.75
_FIRST_FORECAST = 0.01  # the share of the stream to read before forecasting its islands


class TooManyIslands(Exception):
    """The islands would take about `excess` times the memory that they may."""

    def __init__(self, excess: float) -> None:
        self.excess = excess


def between_islands(blocks: Iterable[Array], hot: Array, longest: int) -> Iterator[Array]:
    """Recut a shard's blocks so that each ends at a cold pair, which this round cannot merge.

    `hot` has the hot pairs, sorted. Raises for an island of more than about `longest` tokens.
    """

    def last_cut(tokens: Array) -> int:
        if (cut := _last_cut(tokens, hot)) or len(tokens) <= longest:
            return cut
        if len(hot) > 1:
            raise TooManyIslands(2)
        return (len(tokens) - 1) & ~1  # a run of one token, which merges two by two

    return recut_blocks(blocks, last_cut)


@kernel
def _last_cut(tokens: Array, hot: Array) -> int:
    """Return the index between the two tokens of the last cold pair, or 0 if all are hot."""
    for at in range(len(tokens) - 1, 0, -1):
        pair = pack_pair(tokens[at - 1], tokens[at])
        if hot[np.searchsorted(hot, pair) % len(hot)] != pair:
            return at
    return 0


def gather_islands(
    blocks: Iterable[Array],
    length: int,
    hot: Array,
    bits: int,
    capacity: int,
    id_type: type[np.integer],
    pool: WorkerPool,
) -> SlotCorpus:
    """Collect the islands of a stream of `length` tokens of `bits` bits as a weighted corpus.

    Raises as soon as it seems that they will take more than `capacity` slots.
    """
    # A cold pair that passes this filter is harmless: it is counted too seldom, if anything.
    is_hot = np.zeros(min(table_rows(32 * len(hot)), 1 << 22), np.bool_)
    is_hot[hash_pairs(hot, len(is_hot))] = True
    table = np.zeros((table_rows(capacity // 8 + 1), 2), np.int64)
    free_rows = most_keys = len(table) * 3 // 4
    slots = np.empty(capacity, id_type)
    slots[0], size, read, mean_length = SEPARATOR, 1, 0, 0.0
    for tokens, keys, long_islands in pool.each(partial(_find_islands, is_hot, bits), blocks):
        free_rows = add_keys(table, keys, free_rows)
        if free_rows == FULL or size + len(long_islands) > capacity:
            raise TooManyIslands(max(1.5, length / (read + tokens)))
        slots[size : size + len(long_islands)] = long_islands
        size, read = size + len(long_islands), read + tokens
        if _FIRST_FORECAST * length < read < length / 2:
            distinct = (most_keys - free_rows) * (length / read) ** _GROWTH
            mean_length = _mean_length(table[:_STEP], bits)
            expected = size * length / read + distinct * (mean_length + 1)
            if (excess := max(expected / capacity, distinct / most_keys)) > 1:
                raise TooManyIslands(excess)

    distinct = _move_to_front(table)
    table.resize((distinct, 2), refcheck=False)
    total = size + distinct + round(distinct * _mean_length(table, bits))
    if total > capacity:
        raise TooManyIslands(total / capacity)
    corpus = SlotCorpus(slots[:total], np.empty(total, np.int64))
    corpus.weights[:size] = 1
    _spell_keys(table, bits, corpus.part(size, total))
    return corpus


@kernel
def _find_islands(is_hot: Array, bits: int, tokens: Array) -> tuple[int, Array, Array]:
    """Return a block's length, its short islands' keys, and its long islands with separators."""
    keys, longest = np.empty(len(tokens) // 2 + 1, np.int64), _KEY_BITS // bits
    long_islands = np.empty(len(tokens) + len(tokens) // longest + 1, tokens.dtype)
    found_keys, found_ends, found_lengths = np.empty((3, _STEP + 1), np.int64)
    key = length = key_count = size = 0
    for start in range(0, len(tokens), _STEP):
        found = 0
        for at in range(start, min(start + _STEP, len(tokens))):
            token = tokens[np.uint64(at)]
            following = tokens[np.uint64(at + 1)] if at + 1 < len(tokens) else SEPARATOR
            goes_on = is_hot[np.uint64(hash_pair(pack_pair(token, following), len(is_hot)))]
            goes_on &= (token != SEPARATOR) & (following != SEPARATOR)
            key, length, row = key << bits | token, length + 1, np.uint64(found)
            found_keys[row], found_ends[row], found_lengths[row] = key, at + 1, length
            found += (length > 1) & ~goes_on
            key, length = key & (0 - goes_on), length & (0 - goes_on)
        for island in range(found):
            if found_lengths[island] <= longest:
                keys[np.uint64(key_count)] = found_keys[island]
                key_count += 1
                continue
            for at in range(found_ends[island] - found_lengths[island], found_ends[island]):
                long_islands[np.uint64(size)] = tokens[np.uint64(at)]
                size += 1
            long_islands[size] = SEPARATOR
            size += 1
    return len(tokens), keys[:key_count], long_islands[:size]


@inline
def _key_length(key: int, bits: int) -> int:
    """Count the tokens in an island's key. None of them is 0, so none is missed."""
    length = 0
    for shift in range(0, _KEY_BITS, bits):
        length += key >> shift != 0
    return length


@kernel
def _mean_length(table: Array, bits: int) -> float:
    """The mean number of tokens of the islands in a count table."""
    tokens = keys = 0
    for row in range(len(table)):
        tokens += _key_length(table[row, PAIR], bits)
        keys += table[row, PAIR] != EMPTY
    return tokens / max(keys, 1)


@kernel
def _move_to_front(table: Array) -> int:
    """Move a count table's used rows to its start, and return their number."""
    used = 0
    for row in range(len(table)):
        key, count = table[row, PAIR], table[row, COUNT]
        table[np.uint64(used), PAIR], table[np.uint64(used), COUNT] = key, count
        used += key != EMPTY
    return used


@kernel
def _spell_keys(table: Array, bits: int, corpus: SlotCorpus) -> None:
    """Write the table's islands and counts to `corpus`, backwards, as keys unpack that way."""
    at = len(corpus.slots)
    for row in range(len(table)):
        key, count = table[row, PAIR], table[row, COUNT]
        at -= 1
        corpus.slots[at], corpus.weights[at] = SEPARATOR, count
        while key:
            at -= 1
            corpus.slots[np.uint64(at)] = key & ((1 << bits) - 1)
            corpus.weights[np.uint64(at)] = count
            key >>= bits

"""A hash set of the held-out k-mers, which notes those that also occur in `train`.

A 21-mer of DNA is 42 bits, and is *canonical*: the lesser of itself and its reverse complement. A
12-mer of protein is 60 bits. Where the k-mers are too many for memory, their hash divides them
into partitions, with an index for each.
"""

from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.intrinsics import prefetch
from seqmill.base.kernels import hot_loop, inline, kernel
from seqmill.store.figures.leakage import PROTEIN_K, K

_ADD, _MATCH, _MARK = range(3)
_EMPTY, _USED, _FOUND = 0, 1, 2  # a row of the table is its k-mer, and these in two lower bits
_BLOCK = 1024
_PREFETCH_AHEAD = 32
_N, _X = ord("N"), ord("X")


class KmerIndex(NamedTuple):
    table: Array  # a hash table with linear probing
    # Two bits of one word for each k-mer. Most of `train` fails this quicker test.
    bloom_filter: Array
    partition: int
    partitions: int
    is_protein: bool

    @classmethod
    def empty(cls, kmers: int, partition: int, partitions: int, is_protein: bool) -> "KmerIndex":
        """Make an empty index for one partition. `kmers` bounds the total of all partitions."""
        capacity = kmers // partitions + 4096  # the margin covers chance, where there are few
        table, bloom_filter = (
            np.zeros(capacity * 8 // 5, np.int64),
            np.zeros(capacity // 5, np.int64),
        )
        return cls(table, bloom_filter, partition, partitions, is_protein)

    def add(self, held_out: Ragged) -> None:
        _scan(self, held_out.values, held_out.bounds, _ADD, np.empty(0, np.uint8))

    def match(self, train: Ragged) -> None:
        """Note each k-mer of the index that these records have."""
        _scan(self, train.values, train.bounds, _MATCH, np.empty(0, np.uint8))

    def mark(self, held_out: Ragged, marks: Array) -> None:
        """Set bit i of `marks` where a k-mer that was matched ends at base i."""
        _scan(self, held_out.values, held_out.bounds, _MARK, marks)


@kernel
def count_found(
    text: Array, bounds: Array, marks: Array, is_masked: Array, is_protein: bool
) -> Array:
    """Count each record's known bases, its bases in a marked k-mer, and its k-mers.

    The first two counts leave out the bases that `is_masked` marks. That array may be empty.
    """
    k, unknown = (PROTEIN_K, _X) if is_protein else (K, _N)
    counts = np.zeros((len(bounds) - 1, 3), np.int64)
    for record in range(len(counts)):
        known = found = kmers = run = reach = 0
        for base in range(bounds[record + 1] - 1, bounds[record] - 1, -1):
            reach = k if marks[base >> 3] >> (base & 7) & 1 else reach - 1
            run = 0 if text[base] == unknown else run + 1
            counted = run > 0 and not (len(is_masked) and is_masked[base])
            known += counted
            found += counted and reach > 0
            kmers += run >= k
        counts[record, 0], counts[record, 1], counts[record, 2] = known, found, kmers
    return counts


@kernel
def _scan(index: KmerIndex, text: Array, bounds: Array, action: int, marks: Array) -> None:
    """Add, match or mark each k-mer of `text` that is in the index's partition.

    The k-mers are gathered in blocks, so that many look-ups can be under way at once.
    """
    kmers, ends = np.zeros((2, 2 * _BLOCK + _PREFETCH_AHEAD), np.int64)
    count, k = 0, PROTEIN_K if index.is_protein else K
    for record in range(len(bounds) - 1):
        stop = bounds[record + 1]
        for start in range(bounds[record], stop - k + 1, _BLOCK):
            letters = text[start : min(start + _BLOCK + k - 1, stop)]
            if index.is_protein:
                count = _gather_protein(index, letters, start, kmers, ends, count)
            else:
                count = _gather_dna(index, letters, start, kmers, ends, count)
            if count >= _BLOCK:
                _look_up(index, kmers, ends, count, action, marks)
                count = 0
    _look_up(index, kmers, ends, count, action, marks)


@hot_loop
def _gather_dna(
    index: KmerIndex, letters: Array, offset: int, kmers: Array, ends: Array, count: int
) -> int:
    """Append the k-mers with no N, and the positions of their last bases. Gives the new count."""
    forward = reverse = run = 0
    for at in range(len(letters)):
        digit = int(letters[at]) >> 1 & 3  # A, C, T, G: a complement differs by 2
        forward = (forward << 2 | digit) & ((1 << 2 * K) - 1)
        reverse = reverse >> 2 | (digit ^ 2) << 2 * (K - 1)
        run = 0 if letters[at] == _N else run + 1
        kmer = min(forward, reverse)
        kmers[np.uint64(count)], ends[np.uint64(count)] = kmer, offset + at
        count += (run >= K) & (_partition(kmer, index.partitions) == index.partition)
    return count


@hot_loop
def _gather_protein(
    index: KmerIndex, letters: Array, offset: int, kmers: Array, ends: Array, count: int
) -> int:
    """As `_gather_dna`, for the k-mers with no X."""
    kmer = run = 0
    for at in range(len(letters)):
        kmer = (kmer << 5 | int(letters[at]) & 31) & ((1 << 5 * PROTEIN_K) - 1)
        run = 0 if letters[at] == _X else run + 1
        kmers[np.uint64(count)], ends[np.uint64(count)] = kmer, offset + at
        count += (run >= PROTEIN_K) & (_partition(kmer, index.partitions) == index.partition)
    return count


@hot_loop
def _look_up(
    index: KmerIndex, kmers: Array, ends: Array, count: int, action: int, marks: Array
) -> None:
    table = index.table
    if action == _MATCH:
        count = _filter(index.bloom_filter, kmers, count)
    for at in range(count):
        prefetch(table, np.int64(_scaled(_hash(kmers[at + _PREFETCH_AHEAD]), len(table))))
        hashed, entry = _hash(kmers[at]), kmers[at] << 2 | _USED
        row = _scaled(hashed, len(table))
        while table[row] != _EMPTY and table[row] & ~_FOUND != entry:
            row = row + np.uint64(1) if row < len(table) - 1 else np.uint64(0)
        if action == _ADD:
            table[row] = entry
            index.bloom_filter[_scaled(hashed, len(index.bloom_filter))] |= _bits(hashed)
        elif action == _MATCH:
            table[row] |= (table[row] & _USED) * _FOUND
        elif table[row] & _FOUND:
            marks[ends[at] >> 3] |= 1 << (ends[at] & 7)


@inline
def _filter(words: Array, kmers: Array, count: int) -> int:
    """Move the k-mers that pass the Bloom filter to the front, and give their number."""
    passed = 0
    for at in range(count):
        prefetch(
            words, np.int64(_scaled(_hash(kmers[np.uint64(at + _PREFETCH_AHEAD)]), len(words)))
        )
        kmer = kmers[np.uint64(at)]
        kmers[np.uint64(passed)], bits = kmer, _bits(_hash(kmer))
        passed += words[_scaled(_hash(kmer), len(words))] & bits == bits
    return passed


@inline
def _partition(kmer: int, partitions: int) -> np.int64:
    return np.int64(_scaled(kmer * 0x2545F4914F6CDD1D, partitions))


@inline
def _hash(kmer: int) -> int:
    return kmer * 0x61C8864680B583EB


@inline
def _scaled(hashed: int, size: int) -> np.uint64:
    """Map a hash's upper 32 bits to a number below `size`."""
    return (np.uint64(hashed) >> np.uint64(32)) * np.uint64(size) >> np.uint64(32)


@inline
def _bits(hashed: int) -> int:
    return 1 << (hashed >> 26 & 63) | 1 << (hashed >> 20 & 63)

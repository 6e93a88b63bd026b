"""Measuring how much of each held-out record lies in k-mers that also occur in `train`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.progress import Progress
from seqmill.splits.leakage.kmer_index import KmerIndex, count_found
from seqmill.store.alphabets import ALPHABETS
from seqmill.store.figures.leakage import MOST_INDEXED, SAMPLED_BASES
from seqmill.store.records import SOFT_MASK, read_column, read_lengths

# In a sample, this many stretches stand for a record that is longer than they are together.
STRETCHES, STRETCH = 250, 4000
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_NO_MASK = np.empty(0, np.int8)


@dataclass(frozen=True)
class HeldOut:
    """Loads some held-out records on demand, so that they need not stay in memory."""

    bases: int
    sequence: Callable[[], Ragged]
    soft_mask: Callable[[], Array] = lambda: _NO_MASK


def whole_shards(shards: list[Path], has_mask: bool) -> list[HeldOut]:
    def soft_mask(shard: Path) -> Array:
        return read_column(shard, SOFT_MASK).values if has_mask else _NO_MASK

    return [
        HeldOut(
            int(read_lengths(shard).sum()),
            partial(read_column, shard, "sequence"),
            partial(soft_mask, shard),
        )
        for shard in shards
    ]


def sampled_shards(shards: list[Path], has_mask: bool, alphabet: str) -> list[HeldOut]:
    """Sample about SAMPLED_BASES from all over a split, or take all of a small one.

    Records are chosen by their number in the split, so the shard size does not matter.
    """
    whole = whole_shards(shards, has_mask)
    if sum(shard.bases for shard in whole) <= SAMPLED_BASES:
        return whole
    cost = sum(int(np.minimum(read_lengths(s), STRETCHES * STRETCH).sum()) for s in shards)
    sample, first, unknown = [], 0, ord(ALPHABETS[alphabet].unknown)
    for shard in whole:
        sequence, mask = shard.sequence(), shard.soft_mask()
        # These are spread evenly, and fall in step with no period, such as `ref` and `alt`.
        chosen = np.arange(first, first + len(sequence)) * _GOLDEN_RATIO % 1 < SAMPLED_BASES / cost
        first += len(sequence)
        if has_mask:
            mask = _shortened(Ragged(mask, sequence.bounds).select(chosen), 0).values
        sample.append(in_memory(_shortened(sequence.select(chosen), unknown), mask))
    return sample


def in_memory(sequence: Ragged, mask: Array = _NO_MASK) -> HeldOut:
    return HeldOut(len(sequence.values), lambda: sequence, lambda: mask)


def _shortened(records: Ragged, separator: int) -> Ragged:
    """Replace each long record by stretches from all along it, with the separator between."""
    if records.lengths.max(initial=0) <= STRETCHES * STRETCH:
        return records
    items = [records[index] for index in range(len(records))]
    for index, values in enumerate(items):
        if len(values) > STRETCHES * STRETCH:
            starts = np.arange(STRETCHES) * (len(values) // STRETCHES)
            items[index] = values[(starts[:, None] + np.arange(STRETCH)).ravel()]
            items[index][::STRETCH] = separator
    return Ragged.of_lengths(np.concatenate(items), map(len, items))


def found_shares(
    held_out: Sequence[HeldOut], train: Sequence[Callable[[], Ragged]], alphabet: str = "dna"
) -> list[Array]:
    """Return, for each record, the share of its known bases that lie in a k-mer of `train`.

    It is NaN for a record that cannot be measured: one with no k-mer, or with only masked bases.
    """
    bases = sum(records.bases for records in held_out)
    partitions, is_protein = -(-bases // MOST_INDEXED), alphabet == "protein"
    marks = [np.zeros(records.bases // 8 + 1, np.uint8) for records in held_out]
    progress = Progress("shards of train searched", partitions * len(train))
    for partition in range(partitions):
        index = KmerIndex.empty(bases, partition, partitions, is_protein)
        for records in held_out:
            index.add(records.sequence())
        for read in train:
            index.match(read())
            progress.advance(1)
        for records, marked in zip(held_out, marks, strict=True):
            index.mark(records.sequence(), marked)
        del index  # before the next is filled
    return [_shares(*pair, is_protein) for pair in zip(held_out, marks, strict=True)]


def _shares(records: HeldOut, marks: Array, is_protein: bool) -> Array:
    sequence = records.sequence()
    known, found, kmers = count_found(
        sequence.values, sequence.bounds, marks, records.soft_mask(), is_protein
    ).T
    return np.where((known > 0) & (kmers > 0), found / np.maximum(known, 1), np.nan)

"""Finding identical sequences in two splits."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.config.keys.split import TRAIN
from seqmill.splits.leakage.extracted import ExtractedSplit
from seqmill.splits.sequence_digests import NO_DIGEST, sequence_digests
from seqmill.store.figures.leakage import Duplicates
from seqmill.store.records import read_column, read_lengths


class Copies:
    """Numbers the distinct held-out sequences, and counts each one's copies in `train`.

    With `by_pair`, a sequence has a copy only where its partner has one beside it.
    """

    def __init__(
        self, held_out: list[ExtractedSplit], train: list[Path], alphabet: str, by_pair: bool
    ) -> None:
        digests = [digests_of(split, alphabet, by_pair) for split in held_out]
        distinct = np.unique(np.concatenate([np.array([NO_DIGEST], "S16"), *digests]))
        # Number 0 is NO_DIGEST, and is never counted.
        self._numbers = dict(zip(held_out, map(distinct.searchsorted, digests), strict=True))
        self._in_train = np.zeros(len(distinct), np.int64)
        paths = (path for split in held_out for path in split.paths)
        lengths = np.unique(np.concatenate([[0], *map(read_lengths, paths)]))
        for path in train:
            # Two spellings of a glycan may differ in length.
            may_be_copy = np.isin(read_lengths(path), lengths) | (alphabet == "glycan")
            if by_pair:
                may_be_copy = may_be_copy.reshape(-1, 2).all(axis=1).repeat(2)
            if may_be_copy.any():
                found = sequence_digests(
                    read_column(path, "sequence").select(may_be_copy), alphabet, by_pair
                )
                places = np.minimum(distinct.searchsorted(found), len(distinct) - 1)
                np.add.at(self._in_train, places[(distinct[places] == found) & (places > 0)], 1)

    def in_train(self, split: ExtractedSplit) -> Array:
        """Mark the split's records whose sequence is also in `train`."""
        marked: Array = self._in_train[self._numbers[split]] > 0
        return marked

    def belonging_elsewhere(self, split: ExtractedSplit) -> Array:
        """Mark the records that `fractions` drew, but whose sequence another split keeps.

        A sequence stays in `train`, else where the user put it, else in `test`, else in the first
        split by name. So the jobs of datasets that share an output agree on it.
        """
        taken = self._in_train > 0
        for other, numbers in self._numbers.items():
            if other.name != split.name:
                comes_first = _rank(other.name) < _rank(split.name)
                taken |= self._counts(numbers[~other.is_drawn | comes_first]) > 0
        marked: Array = taken[self._numbers[split]] & split.is_drawn
        return marked

    def duplicates(self, dropped: dict[ExtractedSplit, Array]) -> Iterator[Duplicates]:
        """Count the sequences that each split still shares with `train` and later splits."""
        named: dict[str, Array] = {}  # drawn records have no copy left elsewhere
        for split, numbers in self._numbers.items():
            stays = ~(split.is_drawn | dropped.get(split, False))
            named[split.name] = named.get(split.name, 0) + self._counts(numbers[stays])
        for split, gone in dropped.items():
            counts = self._counts(self._numbers[split][~gone])
            yield _shared((TRAIN, split.name), self._in_train, counts)
            for other in sorted(name for name in named if name > split.name):
                yield _shared((split.name, other), counts, named[other])

    def _counts(self, numbers: Array) -> Array:
        return np.bincount(numbers[numbers > 0], minlength=len(self._in_train))


def digests_of(split: ExtractedSplit, alphabet: str, by_pair: bool = False) -> Array:
    shards = (read_column(path, "sequence") for path in split.paths)
    digests = (sequence_digests(sequences, alphabet, by_pair) for sequences in shards)
    return np.concatenate([np.empty(0, "S16"), *digests])


def _rank(split: str) -> tuple[bool, str]:
    return split != "test", split


def _shared(splits: tuple[str, str], one: Array, other: Array) -> Duplicates:
    both = (one > 0) & (other > 0)
    return Duplicates(splits, int(both.sum()), (int(one[both].sum()), int(other[both].sum())))

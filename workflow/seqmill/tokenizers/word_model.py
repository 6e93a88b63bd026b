"""What the BPE types share that cut text into words first: each distinct word is handled once."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seqmill.arrays import Array, Ragged
from seqmill.kernels import kernel
from seqmill.records import Records
from seqmill.tokenizers.model import Model
from seqmill.words import Words, count_words, distinct


@dataclass(frozen=True)
class Cuts:
    """The words of a batch of records, as spans of its bytes."""

    starts: Array
    ends: Array
    bounds: Array  # each record's words


def count_cut_words(records: Records, cut: Callable[[Ragged], Cuts]) -> Words:
    sequence = records.sequence
    if np.diff(records.core).sum() < len(sequence.values):  # some are left out of training
        sequence = sequence.within(records.core)
    cuts = cut(sequence)
    return count_words(sequence.values, cuts.starts, cuts.ends)


class WordModel(Model):
    @abstractmethod
    def encode_words(self, words: Ragged) -> Ragged: ...

    def word_ids(self, sequence: Ragged, cuts: Cuts) -> Ragged:
        """Each record's ids."""
        words, numbers = distinct(sequence.values, cuts.starts, cuts.ends)
        return expand(self.encode_words(words), numbers, cuts)


def expand(per_word: Ragged, numbers: Array, cuts: Cuts) -> Ragged:
    """From values for each distinct word to values for each record."""
    return Ragged(*_expand(per_word.values, per_word.bounds, numbers, cuts.bounds))


@kernel
def _expand(
    ids: Array, id_bounds: Array, numbers: Array, record_bounds: Array
) -> tuple[Array, Array]:
    total = 0
    for number in numbers:
        total += id_bounds[number + np.uint32(1)] - id_bounds[number]
    expanded = np.empty(total, ids.dtype)
    bounds = np.zeros(len(record_bounds), np.int64)
    written = 0
    for record in range(len(record_bounds) - 1):
        for number in numbers[record_bounds[record] : record_bounds[record + 1]]:
            for at in range(id_bounds[number], id_bounds[number + np.uint32(1)]):
                expanded[np.uint64(written)] = ids[np.uint64(at)]
                written += 1
        bounds[record + 1] = written
    return expanded, bounds

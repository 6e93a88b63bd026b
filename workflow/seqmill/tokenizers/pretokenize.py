"""Helpers for BPE types that first cut text into words, and handle each distinct word once."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from seqmill.base.arrays import Array, Ragged, read_only
from seqmill.base.kernels import kernel
from seqmill.data.word_counts import WordCounts, WordIndex, count_occurrences

BLOCK = 1 << 18  # bytes cut at a time, so that their scratch arrays stay in the cache


@dataclass(frozen=True)
class WordSpans:
    """The words of a batch of records, as spans of its bytes."""

    starts: Array
    ends: Array
    bounds: Array  # each record's words


def index_words(sequence: Ragged, cut: Callable[[Ragged], WordSpans]) -> tuple[Ragged, Ragged]:
    """Cut records into words. Return the distinct words, and each record as indexes into them.

    A record cut into `to`, `be`, `to` gives the words `to`, `be` and the indexes `[0, 1, 0]`.
    """
    numbering = WordIndex(sequence.values)
    marks = np.searchsorted(sequence.bounds, np.arange(0, len(sequence.values), BLOCK))
    parts = [Ragged(np.empty(0, np.uint32), np.zeros(1, np.int64))]
    for first, stop in pairwise(np.unique([0, *marks, len(sequence)]).tolist()):
        cuts, shift = cut(sequence.part(first, stop)), sequence.bounds[first]
        parts.append(Ragged(numbering.of(cuts.starts + shift, cuts.ends + shift), cuts.bounds))
    return numbering.words(), Ragged.join(parts)


def records_with(sequence: Ragged, is_wanted: Array) -> Array:
    """Mark the records that have a byte for which `is_wanted` is true."""
    return _records_with(read_only(sequence.values), read_only(sequence.bounds), is_wanted)


@kernel
def _records_with(text: Array, bounds: Array, is_wanted: Array) -> Array:
    found = np.zeros(len(bounds) - 1, np.bool_)
    for record in range(len(found)):
        has_one = False
        for byte in text[bounds[record] : bounds[record + 1]]:
            has_one |= is_wanted[byte]
        found[record] = has_one
    return found


def count_cut_words(sequence: Ragged, cut: Callable[[Ragged], WordSpans]) -> WordCounts:
    """Cut the records into words with `cut`, and count each distinct word."""
    words, numbers = index_words(sequence, cut)
    return count_occurrences(words, numbers.values)


def expand(per_word: Ragged, numbers: Ragged) -> Ragged:
    """Replace each word index in `numbers` with that word's values, such as its token ids.

    With `[[7, 8], [9]]` for the words, the record `[0, 1, 0]` becomes `[7, 8, 9, 7, 8]`.
    """
    return Ragged(*_expand(per_word.values, per_word.bounds, numbers.values, numbers.bounds))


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

"""Distinct words with their counts, and the file that stores a shard's.

A word is any stretch of bytes that no merge may leave: a word of text, or a unit of a glycan.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array, Ragged, downcast
from seqmill.store.array_file import ArrayFile, ragged_arrays, write_arrays
from seqmill.store.word_index import WordIndex

FORMAT = "seqmill words"
VERSION = 1


@dataclass(frozen=True)
class WordCounts:
    """Distinct words, as the items of `text`, and how often each occurs."""

    text: Ragged
    counts: Array  # int64


def count_occurrences(words: Ragged, numbers: Array, weights: Array | int = 1) -> WordCounts:
    """Count each of `words` from `numbers`, which has a word's index for each occurrence.

    An occurrence counts as its weight.
    """
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, numbers, weights)
    return WordCounts(words, counts)


def sum_word_counts(parts: Iterable[WordCounts]) -> WordCounts:
    """Sum the counts of equal words over all the parts.

    Memory follows the number of distinct words, however many parts there are.
    """
    summed = sum_word_counts_within(parts, lambda size, count: True)
    assert summed
    return summed


def sum_word_counts_within(
    parts: Iterable[WordCounts], fits: Callable[[int, int], bool]
) -> WordCounts | None:
    """Sum them, or give None once `fits` refuses the bytes and the number of the words in hand."""
    held = [WordCounts(Ragged.of_bytes([]), np.empty(0, np.int64))]
    waiting = size = 0
    for part in parts:
        held.append(part)
        waiting += len(part.counts)
        size += len(part.text.values)
        if not fits(size, len(held[0].counts) + waiting):
            return None
        # Merge only once as many words wait as are merged, which keeps the total time linear.
        if waiting >= len(held[0].counts):
            held, waiting = [_sum_counts(held)], 0
            size = len(held[0].text.values)
    return _sum_counts(held) if waiting else held[0]


def _sum_counts(parts: list[WordCounts]) -> WordCounts:
    text = Ragged.join([part.text for part in parts])
    numbering = WordIndex(text.values)
    numbers = numbering.of(text.bounds[:-1], text.bounds[1:])
    return count_occurrences(
        numbering.words(), numbers, np.concatenate([part.counts for part in parts])
    )


def write_words(path: Path, words: WordCounts) -> None:
    arrays = ragged_arrays("words", words.text) | {"counts": downcast(words.counts)}
    write_arrays(path, {"format": FORMAT, "format_version": VERSION}, arrays)


def read_words(path: Path) -> WordCounts:
    file = ArrayFile(path, FORMAT, VERSION)
    return WordCounts(file.ragged("words"), file.read("counts").astype(np.int64))

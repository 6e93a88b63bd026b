"""Helpers for BPE types that first cut text into words, and handle each distinct word once."""

import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of, downcast, read_only
from seqmill.base.bulk_bytes import places_of
from seqmill.base.intrinsics import copy_bytes, prefetch
from seqmill.base.kernels import kernel
from seqmill.store.word_counts import WordCounts, count_occurrences
from seqmill.store.word_index import WordIndex

BLOCK = 1 << 18  # bytes cut at a time, so that their scratch arrays stay in the cache
USUAL_BYTES = 16  # few words' values take more
AHEAD = 16  # how many words ahead to prefetch


@dataclass(frozen=True)
class WordSpans:
    """The words of a batch of records, as spans of its bytes."""

    starts: Array
    ends: Array
    bounds: Array  # each record's words

    @classmethod
    def of_marks(cls, sequence: Ragged, is_start: Array) -> "WordSpans":
        """Cut where `is_start` is true. It has an item for each byte, and a true one at the end."""
        edges = places_of(is_start, True)
        return cls(edges[:-1], edges[1:], np.searchsorted(edges, sequence.bounds))


Cut = Callable[[Ragged], WordSpans]


def cut_by_pattern(sequence: Ragged, pattern: re.Pattern[str]) -> WordSpans:
    """Cut ASCII records into the matches of a pattern that leaves no character out."""
    lengths, counts = array("q"), array("q")
    for units in map(pattern.findall, sequence.to_strings()):
        lengths.extend(map(len, units))
        counts.append(len(units))
    edges = bounds_of(np.asarray(lengths))
    return WordSpans(edges[:-1], edges[1:], bounds_of(np.asarray(counts)))


def index_words(sequence: Ragged, cut: Cut) -> tuple[Ragged, Ragged]:
    """Cut records into words. Return the distinct words, and each record as indexes into them.

    A record cut into `to`, `be`, `to` gives the words `to`, `be` and the indexes `[0, 1, 0]`.
    """
    numbering = WordIndex(sequence.values)
    marks = np.searchsorted(sequence.bounds, np.arange(0, len(sequence.values), BLOCK))
    # Room for one word per byte. Pages that stay unwritten take no memory.
    numbers, bounds = np.empty(len(sequence.values), np.uint32), np.zeros_like(sequence.bounds)
    for first, stop in pairwise(np.unique([0, *marks, len(sequence)]).tolist()):
        cuts, shift = cut(sequence.part(first, stop)), int(sequence.bounds[first])
        bounds[first : stop + 1] = bounds[first] + cuts.bounds
        numbering.of(cuts.starts, cuts.ends, shift, numbers[bounds[first] : bounds[stop]])
    return numbering.words(), Ragged(numbers[: bounds[-1]], bounds)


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


def count_cut_words(sequence: Ragged, cut: Cut) -> WordCounts:
    """Cut the records into words with `cut`, and count each distinct word."""
    words, numbers = index_words(sequence, cut)
    return count_occurrences(words, numbers.values)


def expand(per_word: Ragged, numbers: Ragged) -> Ragged:
    """Replace each word index in `numbers` with that word's values, such as its token ids.

    With `[[7, 8], [9]]` for the words, the record `[0, 1, 0]` becomes `[7, 8, 9, 7, 8]`.
    """
    values = np.append(per_word.values, np.zeros(USUAL_BYTES, per_word.values.dtype))
    counts, bounds = downcast(per_word.lengths), np.zeros_like(numbers.bounds)
    _sum_counts(counts, numbers.values, numbers.bounds, bounds)
    expanded = np.empty(bounds[-1] + USUAL_BYTES, values.dtype)
    _expand(values, per_word.bounds, numbers.values, expanded)
    return Ragged(expanded[: bounds[-1]], bounds)


@kernel
def _sum_counts(counts: Array, numbers: Array, record_bounds: Array, bounds: Array) -> None:
    total = 0
    for record in range(len(record_bounds) - 1):
        for at in range(record_bounds[record], record_bounds[record + 1]):
            total += counts[numbers[np.uint64(at)]]
        bounds[record + 1] = total


@kernel
def _expand(values: Array, word_bounds: Array, numbers: Array, expanded: Array) -> None:
    """Copy each word's values into `expanded`. It and `values` end in USUAL_BYTES spares."""
    written, last = 0, len(numbers) - 1
    for at in range(len(numbers)):
        prefetch(word_bounds, np.int64(numbers[np.uint64(min(at + 2 * AHEAD, last))]))
        prefetch(values, word_bounds[numbers[np.uint64(min(at + AHEAD, last))]])
        number = np.uint64(numbers[at])
        first = word_bounds[number]
        count = word_bounds[number + np.uint64(1)] - first
        # A fixed size needs no loop. The next word overwrites what is too much.
        if count * values.itemsize <= USUAL_BYTES:
            copy_bytes(expanded, written, values, first, USUAL_BYTES)
        else:
            copy_bytes(expanded, written, values, first, count * values.itemsize)
        written += count

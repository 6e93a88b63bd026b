"""Distinct words with their counts, and the file that stores a shard's.

A word is any stretch of bytes that no merge may leave: a word of text, or a unit of a glycan.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqmill.base.array_file import ArrayFile, ragged_arrays, write_arrays
from seqmill.base.arrays import Array, Ragged, bounds_of, downcast, padded_uint64_view
from seqmill.base.intrinsics import prefetch
from seqmill.base.kernels import hot_loop, inline, kernel

FORMAT = "seqmill words"
VERSION = 1

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class WordCounts:
    """Distinct words, as the items of `text`, and how often each occurs."""

    text: Ragged
    counts: Array  # int64


class WordIndex:
    """A hash table that numbers the distinct words of one text, in order of first occurrence."""

    def __init__(self, text: Array) -> None:
        self._text = text
        self._chunks = padded_uint64_view(text)
        self._found = 0
        # Room for about as many words as prose of this length has, by Heaps' law.
        self._make_table(4 * AHEAD << int(len(text) ** 0.72 / AHEAD / 2).bit_length())

    def of(self, starts: Array, ends: Array) -> Array:
        """Return the number of each word `text[start:end]`, giving a new word the next number.

        The words `to be or to` give `[0, 1, 2, 0]`.
        """
        numbers = np.empty(len(starts), np.uint32)
        done = 0
        while True:
            known = (self._table, self._firsts, self._found)
            done, self._found = _number_words(self._chunks, starts, ends, known, numbers, done)
            if done == len(starts):
                return numbers
            old_starts, old_ends = self._first_spans()
            self._make_table(2 * len(self._table))
            self.of(old_starts, old_ends)

    def words(self) -> Ragged:
        """Return the distinct words seen so far, in the order of their numbers."""
        starts, ends = self._first_spans()
        bounds = bounds_of(ends - starts)
        return Ragged(_copy_spans(self._text, starts, bounds), bounds)

    def _first_spans(self) -> Array:
        return np.ascontiguousarray(self._firsts[: self._found].T)

    def _make_table(self, rows: int) -> None:
        self._table = np.zeros((rows, 4), np.uint64)
        self._firsts = np.empty((rows // 2, 2), np.int64)  # where each word first occurs
        self._found = 0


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
    held = [WordCounts(Ragged.of_bytes([]), np.empty(0, np.int64))]
    waiting = 0
    for part in parts:
        held.append(part)
        waiting += len(part.counts)
        # Merging only once as many are waiting keeps the total time linear.
        if waiting >= len(held[0].counts):
            held, waiting = [_sum_counts(held)], 0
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


# A row of the hash table holds a word's first 16 bytes, its length, and its number plus one. So
# most words are found without reading their first occurrence.
HEAD, TAIL, LENGTH, NUMBER = range(4)
AHEAD = 64  # words whose rows are fetched from memory before the first of them is looked at
# By a word's length, up to 16: the bits of its first and second eight bytes that are its own.
MASKS = np.array(
    [[(1 << 8 * min(n, 8)) - 1, (1 << 8 * max(n - 8, 0)) - 1] for n in range(17)], np.uint64
)


@inline
def _hash_step(state: np.uint64, chunk: np.uint64) -> np.uint64:
    product = (state ^ chunk) * MULTIPLIER
    return np.uint64(product ^ product >> np.uint64(32))


@kernel
def _number_words(
    chunks: Array,
    starts: Array,
    ends: Array,
    known: tuple[Array, Array, int],
    numbers: Array,
    done: int,
) -> tuple[int, int]:
    """Fill in `numbers` for the spans from `done` on, until the hash table is half full.

    Returns how many spans are done, and how many distinct words are known.
    """
    table, firsts, found = known
    keys = np.empty((AHEAD, 4), np.uint64)
    while done < len(starts) and found + AHEAD <= len(firsts):
        some = slice(done, done + AHEAD)
        _make_keys(chunks, starts[some], ends[some], table, keys)
        found = _find_or_insert(chunks, starts[some], keys, table, firsts, found, numbers[some])
        done = min(done + AHEAD, len(starts))
    return done, found


@hot_loop
def _make_keys(chunks: Array, starts: Array, ends: Array, table: Array, keys: Array) -> None:
    """Write each word's hash table row into `keys`, and prefetch the slot that it hashes to.

    The NUMBER column holds that slot, since the word's number is not yet known.
    """
    for word in range(len(starts)):
        start, end = starts[word], ends[word]
        length = np.uint64(end - start)
        short = min(length, np.uint64(16))
        head = chunks[np.uint64(start)] & MASKS[short, 0]
        tail = chunks[np.uint64(start + 8)] & MASKS[short, 1]
        state = _hash_step(_hash_step(length, head), tail)
        if length > 16:
            for at in range(start + 16, end, 8):
                state = _hash_step(state, chunks[at] & MASKS[min(end - at, 8), 0])
        home = (state * MULTIPLIER >> np.uint64(32)) & np.uint64(len(table) - 1)
        prefetch(table, 4 * np.int64(home))
        keys[word, HEAD], keys[word, TAIL] = head, tail
        keys[word, LENGTH], keys[word, NUMBER] = length, home


@hot_loop
def _find_or_insert(
    chunks: Array,
    starts: Array,
    keys: Array,
    table: Array,
    firsts: Array,
    found: int,
    numbers: Array,
) -> int:
    """Write each key's word number into `numbers`, by linear probing, and insert new words.

    Returns how many distinct words are now known.
    """
    for word in range(len(starts)):
        head, tail = keys[word, HEAD], keys[word, TAIL]
        length, row = keys[word, LENGTH], keys[word, NUMBER]
        while table[row, NUMBER]:
            differs = (
                table[row, HEAD] ^ head | table[row, TAIL] ^ tail | table[row, LENGTH] ^ length
            )
            if length > 16 and not differs:
                first, end = firsts[table[row, NUMBER] - np.uint64(1)]
                for at in range(first + 16, end, 8):
                    other = chunks[at - first + starts[word]]
                    differs |= (chunks[at] ^ other) & MASKS[min(end - at, 8), 0]
            if not differs:
                break
            row = (row + np.uint64(1)) & np.uint64(len(table) - 1)
        else:
            firsts[found, 0], firsts[found, 1] = starts[word], starts[word] + np.int64(length)
            found += 1
            table[row, HEAD], table[row, TAIL] = head, tail
            table[row, LENGTH], table[row, NUMBER] = length, found
        numbers[word] = table[row, NUMBER] - np.uint64(1)
    return found


@kernel
def _copy_spans(values: Array, starts: Array, bounds: Array) -> Array:
    gathered = np.empty(bounds[-1], values.dtype)
    for span in range(len(starts)):
        shift = starts[span] - bounds[span]
        for at in range(bounds[span], bounds[span + 1]):
            gathered[np.uint64(at)] = values[np.uint64(at + shift)]
    return gathered

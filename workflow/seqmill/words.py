"""Distinct words with their counts, and the file that stores a shard's.

A word is any stretch of bytes that no merge may leave: a word of text, or a unit of a glycan.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqmill.arrayfile import ArrayFile, ragged_arrays, write_arrays
from seqmill.arrays import Array, Ragged, bounds_of, machine_words, narrowed
from seqmill.kernels import inline, kernel

FORMAT = "seqmill words"
VERSION = 1

FIRST_TABLE_ROWS = 1 << 16
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Words:
    text: Ragged
    counts: Array  # int64


def distinct(text: Array, starts: Array, ends: Array) -> tuple[Ragged, Array]:
    """The distinct words among these spans of the text, and each span's number among them."""
    chunks = machine_words(text)
    numbers = np.empty(len(starts), np.uint32)
    firsts = np.empty(len(starts), np.int64)  # only the pages that get written take memory
    table = np.zeros((min(FIRST_TABLE_ROWS, 4 << len(starts).bit_length()), 2), np.uint64)
    done = found = 0
    while True:
        done, found = _number(chunks, starts, ends, table, numbers, firsts, done, found)
        if done == len(starts):
            break
        table = _grown(chunks, starts, ends, table, firsts)
    return gather(text, starts[firsts[:found]], ends[firsts[:found]]), numbers


def count_words(text: Array, starts: Array, ends: Array, weights: Array | None = None) -> Words:
    words, numbers = distinct(text, starts, ends)
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, numbers, 1 if weights is None else weights)
    return Words(words, counts)


def add_up(parts: Iterable[Words]) -> Words:
    """Memory follows the number of distinct words, however many parts there are."""
    held = [Words(Ragged.of_bytes([]), np.empty(0, np.int64))]
    waiting = 0
    for part in parts:
        held.append(part)
        waiting += len(part.counts)
        # Merging only once as many are waiting keeps the total time linear.
        if waiting >= len(held[0].counts):
            held, waiting = [_merged(held)], 0
    return _merged(held) if waiting else held[0]


def _merged(parts: list[Words]) -> Words:
    text = Ragged.join([part.text for part in parts])
    weights = np.concatenate([part.counts for part in parts])
    return count_words(text.values, text.bounds[:-1], text.bounds[1:], weights)


def gather(values: Array, starts: Array, ends: Array) -> Ragged:
    """These spans of the values, end to end."""
    bounds = bounds_of(ends - starts)
    return Ragged(_gather(values, starts, bounds), bounds)


def write_words(path: Path, words: Words) -> None:
    arrays = ragged_arrays("words", words.text) | {"counts": narrowed(words.counts)}
    write_arrays(path, {"format": FORMAT, "format_version": VERSION}, arrays)


def read_words(path: Path) -> Words:
    file = ArrayFile(path, FORMAT, VERSION)
    return Words(file.ragged("words"), file.read("counts").astype(np.int64))


# A row of the hash table holds a word's first eight bytes, then its length and its number plus
# one, in 32 bits each. So most words are found without reading their first occurrence.


@inline
def _chunk(chunks: Array, at: int, end: int) -> np.uint64:
    """Up to eight bytes of a word, from `at` on."""
    spare_bits = np.uint64(8 * max(8 - (end - at), 0))
    return np.uint64(chunks[np.uint64(at)] << spare_bits)


@inline
def _home(chunks: Array, start: int, end: int, rows: int) -> np.uint64:
    mixed = np.uint64(end - start)
    for at in range(start, end, 8):
        mixed = (mixed ^ _chunk(chunks, at, end)) * MULTIPLIER
        mixed ^= mixed >> np.uint64(32)
    return np.uint64((mixed * MULTIPLIER >> np.uint64(32)) & np.uint64(rows - 1))


@kernel
def _number(
    chunks: Array,
    starts: Array,
    ends: Array,
    table: Array,
    numbers: Array,
    firsts: Array,
    done: int,
    found: int,
) -> tuple[int, int]:
    """Number the spans from `done` on, until the table is half full. No span is empty."""
    for span in range(done, len(starts)):
        start, end = starts[span], ends[span]
        head, length = _chunk(chunks, start, end), np.uint64(end - start)
        row = _home(chunks, start, end, len(table))
        while True:
            entry = table[row, 1]
            if entry == 0:
                if 2 * found >= len(table):
                    return span, found
                firsts[found] = span
                found += 1
                entry = length << np.uint64(32) | np.uint64(found)
                table[row, 0], table[row, 1] = head, entry
                break
            if table[row, 0] == head and entry >> np.uint64(32) == length:
                at = start + 8
                if at < end:
                    shift = starts[firsts[np.uint32(entry) - 1]] - start
                    while at < end and _chunk(chunks, at, end) == _chunk(
                        chunks, at + shift, end + shift
                    ):
                        at += 8
                if at >= end:
                    break
            row = (row + np.uint64(1)) & np.uint64(len(table) - 1)
        numbers[span] = np.uint32(entry) - 1
    return len(starts), found


@kernel
def _grown(chunks: Array, starts: Array, ends: Array, table: Array, firsts: Array) -> Array:
    grown = np.zeros((4 * len(table), 2), np.uint64)
    for old in range(len(table)):
        if table[old, 1]:
            span = firsts[np.uint32(table[old, 1]) - 1]
            row = _home(chunks, starts[span], ends[span], len(grown))
            while grown[row, 1]:
                row = (row + np.uint64(1)) & np.uint64(len(grown) - 1)
            grown[row, 0], grown[row, 1] = table[old, 0], table[old, 1]
    return grown


@kernel
def _gather(values: Array, starts: Array, bounds: Array) -> Array:
    gathered = np.empty(bounds[-1], values.dtype)
    for span in range(len(starts)):
        shift = starts[span] - bounds[span]
        for at in range(bounds[span], bounds[span + 1]):
            gathered[np.uint64(at)] = values[np.uint64(at + shift)]
    return gathered

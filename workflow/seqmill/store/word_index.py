"""A hash table that numbers the distinct words of a text.

A slot holds only a word's number, plus one. The keys lie apart, in the order of those numbers, so
the common words, which come early, share few lines of the CPU's cache.
"""

import numpy as np

from seqmill.base.arrays import Array, Ragged, read_only
from seqmill.base.bulk_bytes import gather
from seqmill.base.intrinsics import prefetch, read_8_bytes
from seqmill.base.kernels import hot_loop, inline, kernel

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
AHEAD = 64  # words whose slots are fetched from memory before the first of them is looked at

# A key is two uint64s: up to SHORT bytes of the word, and its length in the last byte. A longer
# word's key has a hash and LONG in its second half, and a match is checked against the text.
SHORT = 15
LONG = np.uint64(0xFF << 56)
HEAD, TAIL, SLOT = range(3)
# By a word's length: the bits of its first 8 bytes, and of its next 8.
MASKS = np.array([(1 << 8 * min(size, 8)) - 1 for size in range(SHORT + 1)], np.uint64)
TAIL_MASKS = MASKS[np.maximum(np.arange(SHORT + 1) - 8, 0)]


class WordIndex:
    """Numbers the distinct words of one text, in order of first occurrence."""

    _found: int

    def __init__(self, text: Array) -> None:
        self._text = read_only(text if len(text) >= 8 else np.pad(text, (0, 8)))
        # Room for about as many words as prose of this length has, by Heaps' law.
        self._make_table(4 * AHEAD << int(len(text) ** 0.72 / AHEAD / 2).bit_length())

    def of(self, starts: Array, ends: Array, shift: int = 0, out: Array | None = None) -> Array:
        """Return the number of each word `text[shift:][start:end]`. A new word gets the next.

        The words `to be or to` give `[0, 1, 2, 0]`.
        """
        numbers = np.empty(len(starts), np.uint32) if out is None else out
        spans, done = (read_only(starts), read_only(ends), shift), 0
        while True:
            table = (self._slots, self._keys, self._firsts)
            done, self._found = _number_words(self._text, spans, table, self._found, numbers, done)
            if done == len(starts):
                return numbers
            old_starts, old_ends = self._first_spans()
            self._make_table(2 * len(self._slots))
            self.of(old_starts, old_ends)

    def words(self) -> Ragged:
        """Return the distinct words seen so far, in the order of their numbers."""
        return gather(self._text, *self._first_spans())

    def _first_spans(self) -> Array:
        return np.ascontiguousarray(self._firsts[: self._found].T)

    def _make_table(self, slots: int) -> None:
        self._slots = np.zeros(slots, np.uint32)
        self._keys = np.empty((slots // 2, 2), np.uint64)
        self._firsts = np.empty((slots // 2, 2), np.int64)  # where each word first occurs
        self._found = 0


@inline
def _chunk(text: Array, at: int, size: int) -> np.uint64:
    """The `size` bytes from `at` on, or 8 of them if there are more."""
    inside = min(at, len(text) - 8)  # the text's last 7 bytes start no chunk
    chunk = read_8_bytes(text, inside) >> np.uint64(8 * (at - inside) & 63)
    return np.uint64(chunk & MASKS[np.uint64(min(size, 8))])


@inline
def _hash_step(state: np.uint64, chunk: np.uint64) -> np.uint64:
    product = (state ^ chunk) * MULTIPLIER
    return np.uint64(product ^ product >> np.uint64(32))


@hot_loop
def _any_key(text: Array, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    """Make a word's key, even if it is long or at the text's end."""
    head, tail = _chunk(text, start, length), _chunk(text, start + 8, max(length - 8, 0))
    if length <= SHORT:
        return head, tail | np.uint64(length << 56)
    for at in range(16, length, 8):
        tail = _hash_step(_hash_step(tail, head), _chunk(text, start + at, length - at))
    return head, _hash_step(tail, np.uint64(length)) | LONG


@kernel
def _number_words(
    text: Array,
    spans: tuple[Array, Array, int],
    table: tuple[Array, Array, Array],
    found: int,
    numbers: Array,
    done: int,
) -> tuple[int, int]:
    """Fill in `numbers` for the spans from `done` on, until the hash table is half full.

    Returns how many spans are done, and how many distinct words are known.
    """
    wanted = np.empty((AHEAD, 3), np.uint64)
    (starts, ends, shift), (slots, keys, _) = spans, table
    while done < len(starts) and found + AHEAD <= len(keys):
        block = slice(done, done + AHEAD)
        block_spans = (starts[block], ends[block], shift)
        _make_keys(text, block_spans, slots, keys, wanted)
        found = _find_or_insert(text, block_spans, wanted, table, found, numbers[block])
        done = min(done + AHEAD, len(starts))
    return done, found


@hot_loop
def _make_keys(
    text: Array, spans: tuple[Array, Array, int], slots: Array, keys: Array, wanted: Array
) -> None:
    """Write each word's key and first slot into `wanted`, and prefetch what the search reads."""
    starts, ends, shift = spans
    for word in range(len(starts)):
        start, length = starts[word] + shift, ends[word] - starts[word]
        if length <= SHORT and start <= len(text) - 16:
            head = read_8_bytes(text, start) & MASKS[np.uint64(length)]
            tail = read_8_bytes(text, start + 8) & TAIL_MASKS[np.uint64(length)]
            tail |= np.uint64(length << 56)
        else:
            head, tail = _any_key(text, start, length)
        state = _hash_step(tail * MULTIPLIER ^ tail >> np.uint64(32), head)
        slot = (state * MULTIPLIER >> np.uint64(32)) & np.uint64(len(slots) - 1)
        prefetch(slots, np.int64(slot))
        wanted[word, HEAD], wanted[word, TAIL], wanted[word, SLOT] = head, tail, slot
    for word in range(len(starts)):
        prefetch(keys, 2 * (np.int64(slots[wanted[word, SLOT]]) - 1))


@hot_loop
def _find_or_insert(
    text: Array,
    spans: tuple[Array, Array, int],
    wanted: Array,
    table: tuple[Array, Array, Array],
    found: int,
    numbers: Array,
) -> int:
    """Write each word's number into `numbers`, by linear probing, and insert new words.

    Returns how many distinct words are now known.
    """
    (starts, ends, shift), (slots, keys, firsts) = spans, table
    for word in range(len(starts)):
        head, tail, slot = wanted[word, HEAD], wanted[word, TAIL], wanted[word, SLOT]
        while slots[slot]:
            number = slots[slot] - np.uint64(1)
            differs = keys[number, HEAD] ^ head | keys[number, TAIL] ^ tail
            if tail >= LONG and not differs:
                start, length = starts[word] + shift, ends[word] - starts[word]
                first = firsts[number, 0]
                differs = np.uint64(firsts[number, 1] - first != length)
                for at in range(8, length, 8):
                    known_chunk = _chunk(text, first + at, length - at)
                    differs |= _chunk(text, start + at, length - at) ^ known_chunk
            if not differs:
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        else:
            keys[found, HEAD], keys[found, TAIL] = head, tail
            firsts[found, 0], firsts[found, 1] = starts[word] + shift, ends[word] + shift
            slots[slot] = found = found + 1
        numbers[word] = slots[slot] - 1
    return found

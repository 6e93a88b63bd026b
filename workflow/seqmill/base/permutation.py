"""A seeded permutation of `range(size)`, computed on demand so that it needs no memory.

It is a Feistel network on the least even number of bits that holds those numbers. A result past the
size goes through it again. The order is part of the stored formats, and must never change.
"""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np

from seqmill.base.arrays import Array

_ROUNDS = 8
_LISTED = 1 << 18  # up to this size, batches look their rows up in a list
_WORD = (1 << 64) - 1


class Permutation:
    def __init__(self, size: int, seed: int) -> None:
        self._size = size
        self._bits = max((max(size - 1, 0).bit_length() + 1) // 2, 2)  # of each half
        digest = hashlib.sha512(str(seed).encode()).digest()
        self._keys = np.frombuffer(digest, "<u8").tolist()[:_ROUNDS]

    def item_at(self, position: int) -> int:
        while (position := self._scramble(position, self._keys)) >= self._size:
            pass
        return position

    def items_at(self, positions: Array) -> Array:
        """Return what `item_at` would for each position."""
        if self._size <= _LISTED:
            items: Array = self._items[positions]
            return items
        return self._walk(positions, self._keys)

    def positions_of(self, items: Array) -> Array:
        """Return the position of each item, which is the inverse of `item_at`."""
        return self._walk(items, self._keys[::-1])

    @cached_property
    def _items(self) -> Array:
        return self._walk(np.arange(self._size), self._keys)

    def _walk(self, numbers: Array, keys: list[int]) -> Array:
        numbers, outside = numbers.astype(np.uint64), np.arange(len(numbers))
        while len(outside):
            numbers[outside] = self._scramble(numbers[outside], keys)
            outside = outside[numbers[outside] >= self._size]
        return numbers.astype(np.int64)

    def _scramble(self, value: Any, keys: list[int]) -> Any:
        """Apply the Feistel rounds to an int or a uint64 array. Reversed keys undo them."""
        mask = (1 << self._bits) - 1
        left, right = value >> self._bits, value & mask
        for key in keys:
            mixed = (right ^ key) * 0xBF58476D1CE4E5B9 & _WORD
            mixed = (mixed ^ mixed >> 31) * 0x94D049BB133111EB & _WORD
            left, right = right, left ^ mixed >> (64 - self._bits)
        return right << self._bits | left

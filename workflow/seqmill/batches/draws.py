"""Random numbers that depend only on a seed, a row's position and what they are for.

They are hashes, so a row draws the same in any batch and any process.
"""

from enum import IntEnum

import numpy as np

from seqmill.base.arrays import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Purpose(IntEnum):
    STRAND = 1
    CROP = 2
    CHOICE = 3  # of the tokens to predict
    TILING = 4
    FATE = 5
    REPLACEMENT = 6
    MEMBER = 7


class Draws:
    """A key for each row. `are_free` marks the rows whose strand and crop are left to chance."""

    def __init__(self, keys: Array, are_free: Array) -> None:
        self._keys, self.are_free = keys, are_free

    @classmethod
    def of_rows(cls, positions: Array, seed: int, are_free: Array) -> "Draws":
        """Give the rows that are not free the keys of seed 0."""
        seeds = are_free * np.uint64(seed % 2**64)
        return cls(_mixed(_mixed(seeds + _GOLDEN) ^ positions.astype(np.uint64)), are_free)

    def __getitem__(self, rows: Array) -> "Draws":
        return Draws(self._keys[rows], self.are_free[rows])

    def shares(self, purpose: Purpose, counters: Array | None = None) -> Array:
        """Give each row a number from 0 up to 1, and another one for each other counter."""
        words = self._words(purpose, np.zeros(1, np.int64) if counters is None else counters)
        shares: Array = (words >> np.uint64(11)) * 2.0**-53
        return shares

    def below(self, limits: Array | int, purpose: Purpose, counters: Array | None = None) -> Array:
        """Give each row a whole number from 0 up to its limit."""
        return (self.shares(purpose, counters) * limits).astype(np.int64)

    def series(self, purpose: Purpose, length: int) -> Array:
        """Give each row `length` numbers of 16 bits. A longer series starts with the same."""
        words = self._words(purpose, np.arange(-(-length // 4))[:, None]).T
        return np.ascontiguousarray(words).view(np.uint16)[:, :length]

    def _words(self, purpose: Purpose, counters: Array) -> Array:
        steps = (counters * (len(Purpose) + 1) + purpose).astype(np.uint64)
        return _mixed(self._keys + steps * _GOLDEN)


def _mixed(words: Array) -> Array:
    """Apply the finalizer of SplitMix64, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    words ^= words >> np.uint64(31)
    return words

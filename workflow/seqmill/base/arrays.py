"""Flat arrays with bounds: how sequences of any length travel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

IGNORE = -100  # the label that PyTorch's losses skip


@dataclass(frozen=True)
class Ragged:
    """Items of different lengths, end to end. Item i is `values[bounds[i] : bounds[i + 1]]`."""

    values: Array
    bounds: Array  # int64, from 0 to len(values)

    @classmethod
    def of_lengths(cls, values: Array, lengths: Iterable[int]) -> "Ragged":
        return cls(values, bounds_of(np.fromiter(lengths, np.int64)))

    @classmethod
    def of_bytes(cls, items: Sequence[bytes]) -> "Ragged":
        return cls.of_lengths(np.frombuffer(b"".join(items), np.uint8), map(len, items))

    @classmethod
    def of_strings(cls, items: Sequence[str]) -> "Ragged":
        return cls.of_bytes([item.encode() for item in items])

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), bounds_of(lengths))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> Array:
        return self.values[self.bounds[index] : self.bounds[index + 1]]

    @property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    @property
    def spans(self) -> Array:
        """(n, 2): each item's start and end in `values`."""
        return np.column_stack((self.bounds[:-1], self.bounds[1:]))

    def select(self, wanted: Array) -> "Ragged":
        """The items that a boolean mask marks."""
        if wanted.all():
            return self
        lengths = self.lengths
        return Ragged(self.values[np.repeat(wanted, lengths)], bounds_of(lengths[wanted]))

    def take(self, indexes: Array) -> "Ragged":
        """These items, in this order."""
        starts = self.bounds[indexes]
        lengths = self.bounds[1:][indexes] - starts
        bounds = bounds_of(lengths)
        shifts = np.repeat(starts - bounds[:-1], lengths)
        return Ragged(self.values[shifts + np.arange(len(shifts))], bounds)

    def part(self, start: int, stop: int) -> "Ragged":
        bounds = self.bounds[start : stop + 1]
        return Ragged(self.values[bounds[0] : bounds[-1]], bounds - bounds[0])

    def within(self, spans: Array) -> "Ragged":
        """Each item cut down to its (start, end)."""
        starts, ends = spans.T
        runs = np.column_stack((starts, ends - starts, self.lengths - ends)).ravel()
        inside = np.repeat(np.tile([False, True, False], len(self)), runs)
        return Ragged(self.values[inside], bounds_of(ends - starts))

    def to_bytes(self) -> list[bytes]:
        data = self.values.tobytes()
        return [data[start:end] for start, end in self.spans.tolist()]

    def to_strings(self) -> list[str]:
        return [item.decode() for item in self.to_bytes()]


def bounds_of(lengths: Array) -> Array:
    """`[3, 0, 2]` gives `[0, 3, 3, 5]`."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def downcast(values: Array) -> Array:
    """Integers in the smallest type that holds them all."""
    least, greatest = int(values.min(initial=0)), int(values.max(initial=0))
    extreme = min(least, -greatest - 1) if least < 0 else greatest
    return values.astype(np.min_scalar_type(extreme), copy=False)


def unaligned_words(text: Array) -> Array:
    """A view of bytes in which item i is the eight of them from byte i on, as one number."""
    return np.ndarray((len(text) - 7,), "<u8", text.data, strides=(1,))


def machine_words(text: Array) -> Array:
    """`unaligned_words` of a copy that is padded, so that every byte starts two."""
    return unaligned_words(np.concatenate((text, np.zeros(16, np.uint8))))

"""`Ragged`, which holds sequences of any length in one flat array, and other array helpers."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

IGNORE = -100  # the label that PyTorch's losses skip
LONG_ITEM = 100  # values; from here on, copying item by item is faster


@dataclass(frozen=True)
class Ragged:
    """Items of different lengths, end to end. Item i is `values[bounds[i] : bounds[i + 1]]`."""

    values: Array
    bounds: Array  # int64, from 0 to len(values)

    @classmethod
    def of_lengths(cls, values: Array, lengths: Iterable[int]) -> "Ragged":
        """Cut `values` into consecutive items of the given lengths."""
        return cls(values, bounds_of(np.fromiter(lengths, np.int64)))

    @classmethod
    def of_bytes(cls, items: Sequence[bytes]) -> "Ragged":
        return cls.of_lengths(np.frombuffer(b"".join(items), np.uint8), map(len, items))

    @classmethod
    def of_strings(cls, items: Sequence[str]) -> "Ragged":
        buffer = io.BytesIO()  # a list of the encoded items would double the memory
        lengths = np.fromiter(map(buffer.write, map(str.encode, items)), np.int64)
        return cls(np.frombuffer(buffer.getvalue(), np.uint8), bounds_of(lengths))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """Concatenate the items of all the parts, in order."""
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
        """Each item's start and end in `values`, as an (n, 2) array."""
        return np.column_stack((self.bounds[:-1], self.bounds[1:]))

    def select(self, wanted: Array) -> "Ragged":
        """Return the items for which the boolean mask `wanted` is true."""
        if wanted.all():
            return self
        lengths = self.lengths
        return Ragged(self.values[np.repeat(wanted, lengths)], bounds_of(lengths[wanted]))

    def take(self, indexes: Array) -> "Ragged":
        """Return the items at `indexes`, in that order: `[2, 0, 2]` gives items 2, 0 and 2."""
        starts = self.bounds[indexes]
        lengths = self.bounds[1:][indexes] - starts
        bounds = bounds_of(lengths)
        if bounds[-1] > LONG_ITEM * len(starts):  # an index for each value would take 16 bytes
            spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
            return Ragged(np.concatenate([self.values[start:end] for start, end in spans]), bounds)
        shifts = np.repeat(starts - bounds[:-1], lengths)
        return Ragged(self.values[shifts + np.arange(len(shifts))], bounds)

    def part(self, start: int, stop: int) -> "Ragged":
        """Return items `start` up to `stop`, as a slice of a list would, without copying values."""
        bounds = self.bounds[start : stop + 1]
        return Ragged(self.values[bounds[0] : bounds[-1]], bounds - bounds[0])

    def within(self, spans: Array) -> "Ragged":
        """Trim every item: item i becomes `item[start:end]`, where `start, end = spans[i]`."""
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
    """Turn items' lengths into their bounds: `[3, 0, 2]` gives `[0, 3, 3, 5]`."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def downcast(values: Array) -> Array:
    """Convert integers to the smallest type that holds them all."""
    least, greatest = int(values.min(initial=0)), int(values.max(initial=0))
    extreme = min(least, -greatest - 1) if least < 0 else greatest
    return values.astype(np.min_scalar_type(extreme), copy=False)


def read_only(array: Array) -> Array:
    """Return a contiguous, read-only view, so that numba compiles a kernel for one array type."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def uint64_view(text: Array) -> Array:
    """View bytes as overlapping uint64s: item i is `text[i : i + 8]`, read as little-endian."""
    return np.ndarray((len(text) - 7,), "<u8", text.data, strides=(1,))


def padded_uint64_view(text: Array) -> Array:
    """Return `uint64_view` of a copy of the bytes with 16 zeros appended.

    So two words, i and i + 8, can be read from any byte i of the text.
    """
    return uint64_view(np.concatenate((text, np.zeros(16, np.uint8))))

"""Finding and copying bytes in bulk, several times as fast as NumPy does."""

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of, read_only
from seqmill.base.intrinsics import copy_bytes, count_bits, lowest_bit, match_64_bytes
from seqmill.base.kernels import kernel


def places_of(values: Array, byte: int) -> Array:
    """Give `np.flatnonzero(values == byte)`, for an array of bytes or of booleans."""
    return _places_of(read_only(values.view(np.uint8)), int(byte))


@kernel
def _places_of(values: Array, byte: int) -> Array:
    whole, count, found = len(values) & -64, 0, 0
    for start in range(0, whole, 64):
        count += count_bits(match_64_bytes(values, start, byte))
    places = np.empty(count + 64, np.int64)
    for start in range(0, whole, 64):
        bits, written = match_64_bytes(values, start, byte), found
        found += count_bits(bits)
        while written < found:  # a fixed step seldom mispredicts, and the surplus is overwritten
            for _ in range(12):
                places[np.uint64(written)] = start + lowest_bit(bits)
                bits &= bits - np.uint64(1)
                written += 1
    for at in range(whole, len(values)):
        places[found] = at
        found += values[at] == byte
    return places[:found]


def gather(values: Array, starts: Array, ends: Array, spare: int = 0) -> Ragged:
    """Copy each `values[start:end]`. Each item ends in `spare` values for the caller to set."""
    bounds = bounds_of(ends - starts + spare)
    gathered, size = np.empty(bounds[-1], values.dtype), values.itemsize
    spans = starts * size, (ends - starts) * size
    _gather(read_only(values).view(np.uint8), *spans, gathered.view(np.uint8), bounds * size)
    return Ragged(gathered, bounds)


@kernel
def _gather(values: Array, starts: Array, sizes: Array, gathered: Array, places: Array) -> None:
    for item in range(len(starts)):
        copy_bytes(gathered, places[item], values, starts[item], sizes[item])

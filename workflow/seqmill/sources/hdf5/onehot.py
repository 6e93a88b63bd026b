"""Decoding one-hot arrays."""

import numpy as np

from seqmill.base.arrays import IGNORE, Array
from seqmill.base.kernels import inline, kernel

NOT_ONE_HOT = -1


def decode(one_hot: Array, *, quarters: bool = False) -> Array:
    """Turn one-hot vectors along the last axis into indexes: `[0, 0, 1, 0]` gives 2.

    All zeros give IGNORE, and anything else NOT_ONE_HOT. With `quarters`, 0.25 in every channel
    counts as all zeros.
    """
    channels = one_hot.shape[-1]
    if one_hot.dtype.itemsize > 1:
        ones = one_hot == 1
        others = (one_hot != 0) & ~ones
        if quarters and others.any():
            others &= ~(one_hot == 0.25).all(axis=-1, keepdims=True)
        one_hot = ones.view(np.uint8) + 2 * others.view(np.uint8)
    classes = np.empty(one_hot.shape[:-1], np.int8 if channels < 128 else np.int16)
    _decode(np.ascontiguousarray(one_hot).view(np.uint8).ravel(), channels, classes.ravel())
    return classes


def describe(values: Array) -> str:
    """Say why one position's values are not one-hot, as in `[1, 1, 0, 0] has 2 ones`."""
    ones = int((values == 1).sum())
    shown = (values.astype(np.uint8) if values.dtype == bool else values).tolist()
    return f"{shown} has {ones} ones" if ones > 1 else f"{shown} is not one-hot"


@kernel
def _decode(values: Array, channels: int, classes: Array) -> None:
    # A constant width lets the compiler vectorize the two common cases.
    if channels == 3:
        _decode_rows(values, 3, classes)
    elif channels == 4:
        _decode_rows(values, 4, classes)
    else:
        _decode_rows(values, channels, classes)


@inline
def _decode_rows(values: Array, channels: int, classes: Array) -> None:
    for position in range(len(classes)):
        total = np.int32(0)
        index = np.int32(0)
        for channel in range(channels):
            value = np.int32(values[np.uint64(position * channels + channel)])
            total = np.int32(total + value)
            index = np.int32(index + value * channel)
        classes[position] = index if total == 1 else IGNORE if total == 0 else NOT_ONE_HOT

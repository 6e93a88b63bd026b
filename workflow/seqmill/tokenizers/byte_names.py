"""Byte-level BPE's names for bytes: visible Latin-1 is itself, and the rest start at U+0100."""

import numpy as np

from seqmill.base.arrays import Ragged

_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(256) if byte not in _VISIBLE]
ALPHABET = [*map(chr, _VISIBLE), *(chr(0x100 + number) for number in range(len(_HIDDEN)))]
SYMBOL_OF = np.argsort(_VISIBLE + _HIDDEN).astype(np.int32)  # by byte: its index in ALPHABET
_NO_BYTE = 256
_BYTE_OF = np.full(ord(ALPHABET[-1]) + 2, _NO_BYTE)
_BYTE_OF[list(map(ord, ALPHABET))] = _VISIBLE + _HIDDEN


def spelled(names: list[str]) -> Ragged:
    """Give the bytes that each name stands for: none, if it has a character that names no byte."""
    points = np.frombuffer("".join(names).encode("utf-32-le"), "<u4")
    bytes_ = Ragged.of_lengths(_BYTE_OF.take(points, mode="clip"), map(len, names))
    strange = np.searchsorted(bytes_.bounds, np.flatnonzero(bytes_.values == _NO_BYTE), "right") - 1
    lengths = bytes_.lengths
    lengths[strange] = 0
    return Ragged.of_lengths(bytes_.select(lengths > 0).values.astype(np.uint8), lengths)

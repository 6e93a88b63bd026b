"""Reading the intervals of a bigWig.

Its libraries give a value for every base, which takes several times as long as binning the
intervals themselves. The format is that of Kent et al. 2010: a tree of chromosomes' names, and a
tree whose leaves point at blocks of intervals, each compressed on its own.
"""

import os
import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from isal import isal_zlib

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.base.kernels import kernel
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import OTHER_ASSEMBLY
from seqmill.genome.runs import POSITIONS, Runs, keys_of

BYTE_ORDERS = {bytes.fromhex("26fc8f88"): "<", bytes.fromhex("888ffc26"): ">"}  # by signature
BLOCKS_AT_ONCE = 32  # few enough for their intervals to stay in the cache
DEEPEST_TREE = 40
_NAME_TREE_HEADER, _INDEX_HEADER, _BLOCK_HEADER_WORDS = 32, 48, 6
_BEDGRAPH, _VARIABLE_STEP, _FIXED_STEP = 1, 2, 3
_DAMAGE: tuple[Any, ...] = (ValueError, OverflowError, MemoryError, struct.error, isal_zlib.error)


class BigWig:
    """Reads a bigWig's values as records need them. It holds no open file."""

    def __init__(self, path: str, aliases: Mapping[str, str]) -> None:
        self.path = path
        with self._opened() as file:
            self._order = BYTE_ORDERS[file.read(4)]
            header = struct.unpack(f"{self._order}HHQQQHHQQI", file.read(52))
            (names_at, data_at, index_at), self._block_size = header[2:5], header[9]
            self._root = index_at + _INDEX_HEADER
            self.is_empty = not index_at or not any(_read(file, data_at, 4))
            listed = [] if self.is_empty else list(self._chromosomes(file, names_at))
        renamed = [(aliases.get(name, name), number, size) for name, number, size in listed]
        self._by_name = {name: (number, size) for name, number, size in renamed if name}
        if len(self._by_name) < sum(bool(name) for name, *_ in renamed):
            raise SeqmillError(f"{path}: `aliases` gives two of its chromosomes one name.")

    def features(self) -> dict[str, int]:
        return dict.fromkeys(self._by_name, 1)

    def check(self, chromosomes: Chromosomes) -> int:
        """Raise if it gives a chromosome another length. Give 0, as no interval needs cutting."""
        for name, length in zip(
            chromosomes.names, chromosomes.letters.lengths.tolist(), strict=True
        ):
            if (stated := self._by_name.get(name, (0, length))[1]) != length:
                raise SeqmillError(
                    f"{self.path}: '{name}' has {stated:,} bases, but {length:,} in "
                    f"{chromosomes.path}. {OTHER_ASSEMBLY} If only that chromosome differs, as "
                    f"chrM can, leave it out with `exclude: [{name}]`."
                )
        return 0

    def groups_of(self, chromosomes: Chromosomes) -> Array:
        """Give each chromosome's group in this track's runs. One that it lacks has none of them."""
        return np.array([self._by_name.get(name, (-1,))[0] for name in chromosomes.names], np.int64)

    def runs_over(self, wanted: Runs) -> Iterator[tuple[Runs, Array]]:
        """Yield, in parts, at least the intervals that overlap these runs, with their values."""
        with self._opened() as file:
            blocks = iter(() if self.is_empty else self._blocks(file, self._root, wanted, 0))
            while some := list(islice(blocks, BLOCKS_AT_ONCE)):
                data = [_read(file, *block) for block in some]
                if self._block_size:
                    data = [isal_zlib.decompress(block, bufsize=self._block_size) for block in data]
                words = np.frombuffer(b"".join(data), f"{self._order}u4").astype(
                    np.uint32, copy=False
                )
                sizes = np.fromiter(map(len, data), np.int64) // 4
                starts, ends, values = _intervals(words, sizes, self._order == ">")
                yield Runs(starts, ends), values

    def _chromosomes(self, file: BinaryIO, at: int) -> Iterator[tuple[str, int, int]]:
        """Yield the name, number and length of each chromosome."""
        (width,) = struct.unpack(f"{self._order}I", _read(file, at + 8, 4))
        nodes = [(at + _NAME_TREE_HEADER, 0)]
        for node, depth in nodes:
            is_leaf, items = self._node(file, node, depth, lambda is_leaf: width + 8)
            layout = f"{self._order}{width}s{'II' if is_leaf else 'Q'}"
            for name, *numbers in struct.iter_unpack(layout, items):
                if is_leaf:
                    yield name.rstrip(b"\0").decode(errors="replace"), numbers[0], numbers[1]
                else:
                    nodes.append((numbers[0], depth + 1))

    def _blocks(self, file: BinaryIO, at: int, wanted: Runs, depth: int) -> Iterator[list[int]]:
        """Yield the offset and size of each block under a node that overlaps the runs."""
        is_leaf, data = self._node(file, at, depth, lambda is_leaf: 32 if is_leaf else 24)
        layout = [("edges", f"{self._order}u4", 4), ("place", f"{self._order}u8", (1 + is_leaf,))]
        items = np.frombuffer(data, layout)
        edges = keys_of(items["edges"][:, ::2], items["edges"][:, 1::2])
        first, stop = wanted.touched_by(edges[:, 0], edges[:, 1])
        for place in items["place"][stop > first].tolist():
            yield from [place] if is_leaf else self._blocks(file, place[0], wanted, depth + 1)

    def _node(
        self, file: BinaryIO, at: int, depth: int, item_size: Callable[[bool], int]
    ) -> tuple[bool, bytes]:
        if depth > DEEPEST_TREE:
            raise ValueError("its index runs in a circle")
        is_leaf, _, count = struct.unpack(f"{self._order}?BH", _read(file, at, 4))
        return is_leaf, _read(file, at + 4, count * item_size(is_leaf))

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with Path(self.path).open("rb") as file:
            try:
                yield file
            except _DAMAGE as error:
                raise SeqmillError(
                    f"{self.path}: cannot read this bigWig, which may be truncated: {error}"
                ) from error


def _read(file: BinaryIO, offset: int, size: int) -> bytes:
    if len(data := os.pread(file.fileno(), size, offset)) < size:
        raise ValueError("it ends too early")
    return data


@kernel
def _intervals(words: Array, sizes: Array, is_big_endian: bool) -> tuple[Array, Array, Array]:
    """Give the starts and ends, as keys, and the values of some blocks. NaN is left out."""
    floats, most = words.view(np.float32), min(len(words), 65_535 * len(sizes))
    starts, ends, values = (
        np.empty(most, np.int64),
        np.empty(most, np.int64),
        np.empty(most, np.float32),
    )
    at = found = 0
    for size in sizes:
        if size < _BLOCK_HEADER_WORDS:
            raise ValueError("a block has no header")
        origin, first = np.int64(words[at]) * POSITIONS, np.int64(words[at + 1])
        step, span, last = np.int64(words[at + 3]), np.int64(words[at + 4]), np.int64(words[at + 5])
        kind, count = (last >> 24, last & 0xFFFF) if is_big_endian else (last & 0xFF, last >> 16)
        width = 4 - kind
        if not _BEDGRAPH <= kind <= _FIXED_STEP or _BLOCK_HEADER_WORDS + count * width > size:
            raise ValueError("a block is damaged")
        for item in range(count):
            word = np.uint64(at + _BLOCK_HEADER_WORDS + item * width)
            start = first + item * step if kind == _FIXED_STEP else np.int64(words[word])
            end = np.int64(words[word + np.uint64(1)]) if kind == _BEDGRAPH else start + span
            value, place = floats[word + np.uint64(width - 1)], np.uint64(found)
            starts[place], ends[place], values[place] = origin + start, origin + end, value
            found += value == value
        at += size
    return starts[:found], ends[:found], values[:found]

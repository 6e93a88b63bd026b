"""The corpus as blocks of tokens, from its text or from the scratch files of a round."""

import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, read_only, uint64_view
from seqmill.base.files import atomic_path
from seqmill.base.kernels import kernel
from seqmill.bpe.corpus import SEPARATOR

STORED_SHARD = re.compile(r"\d+-\d{5,}\.tokens")  # the name that `Stream` gives one
_STRETCH = 2048
_HEADER = struct.Struct("<QI")  # of a packed block: its tokens, and the CRC-32 of its bytes

Packed = list[bytes | memoryview]


class Text(NamedTuple):
    """One shard of training input, which can be read again, and a part at a time."""

    spans: Callable[[], Array]  # (n, 2): each piece's start and end, ascending and apart
    read: Callable[[int, int], Array]  # the bytes from a start to a stop


@dataclass(frozen=True)
class Stream:
    """The corpus as it is once the vocabulary has `ids` tokens."""

    texts: Sequence[Text]
    id_of: Array  # by byte; its dtype is that of all blocks
    first_merged: int
    ids: int
    folder: Path
    block_size: int

    def __iter__(self) -> Iterator[Array]:
        for shard in range(len(self.texts)):
            yield from self.blocks(shard)

    def blocks(self, shard: int) -> Iterator[Array]:
        """Yield a shard's tokens, which start and end with a separator. No block is empty."""
        if self.ids == self.first_merged:
            yield from self._converted(self.texts[shard], 0, self.block_size, self.block_size)
            return
        for count, _, packed in self._packed_blocks(shard):
            tokens = np.empty(count, self.id_of.dtype)
            _unpack(uint64_view(packed), token_bits(self.ids), tokens)
            yield tokens

    def sample(self, one_in: int) -> Array:
        """Give about one stretch of letters in so many, from all over the text."""
        step, size = one_in * _STRETCH, _STRETCH
        return np.concatenate(
            [
                stretch
                for shard, text in enumerate(self.texts)
                for stretch in self._converted(text, shard * 7919 % one_in * size, step, size)
            ]
        )

    def is_stored(self, shard: int) -> bool:
        return self.ids == self.first_merged or self._path(shard).exists()

    def is_intact(self, shard: int) -> bool:
        """Check a stored shard, which a power cut may have left short or blank."""
        if self.ids == self.first_merged:
            return True
        try:
            blocks = self._packed_blocks(shard)
            return all(zlib.crc32(packed.data) == checksum for _, checksum, packed in blocks)
        except (OSError, struct.error):
            return False

    def pack(self, tokens: Array) -> Packed:
        """Give what `store` writes of some tokens, which take only the bits that they need."""
        parts: Packed = []
        for start in range(0, len(tokens), self.block_size):
            block = tokens[start : start + self.block_size]
            packed = np.zeros(self._packed_size(len(block)), np.uint8)
            _pack(block, token_bits(self.ids), uint64_view(packed))
            parts += [_HEADER.pack(len(block), zlib.crc32(packed.data)), packed.data]
        return parts

    def store(self, shard: int, packed: Iterable[Packed]) -> None:
        with atomic_path(self._path(shard), is_result=False) as path, path.open("wb") as file:
            for parts in packed:
                file.writelines(parts)
            file.write(_HEADER.pack(0, 1))  # the end, which zeros do not pass for

    def delete(self, shard: int) -> None:
        self._path(shard).unlink(missing_ok=True)

    def _path(self, shard: int) -> Path:
        return self.folder / f"{self.ids}-{shard:05d}.tokens"

    def _packed_size(self, count: int) -> int:
        return count * token_bits(self.ids) // 8 + 8

    def _packed_blocks(self, shard: int) -> Iterator[tuple[int, int, Array]]:
        with self._path(shard).open("rb") as file:
            while (header := _HEADER.unpack(file.read(_HEADER.size))) != (0, 1):
                yield (
                    header[0],
                    header[1],
                    np.fromfile(file, np.uint8, self._packed_size(header[0])),
                )

    def _converted(self, text: Text, first: int, step: int, size: int) -> Iterator[Array]:
        yield np.full(1, SEPARATOR, self.id_of.dtype)
        spans = text.spans()
        starts, ends = np.ascontiguousarray(spans.T)
        last = int(ends.max(initial=0))
        for start in range(first, last, step):
            stop = min(start + size, last)
            own = spans[np.searchsorted(ends, start, "right") : np.searchsorted(starts, stop)]
            if len(own):
                yield _convert(read_only(text.read(start, stop)), own - start, self.id_of)


def cut_anew(blocks: Iterable[Array], last_cut: Callable[[Array], int]) -> Iterator[Array]:
    """Cut each block where `last_cut` says, and put the rest before the next. 0 is no cut."""
    rest = None
    for block in blocks:
        rest = block if rest is None else np.concatenate((rest, block))
        if cut := last_cut(rest):
            yield rest[:cut]
            rest = rest[cut:]
    if rest is not None:
        yield rest


def token_bits(ids: int) -> int:
    return (ids - 1).bit_length()


@kernel
def _convert(letters: Array, spans: Array, id_of: Array) -> Array:
    """Give the spans' tokens. The first may have begun earlier, and the last may go on."""
    tokens = np.empty(len(letters) + len(spans), id_of.dtype)
    size, previous = 0, SEPARATOR + 1
    for span in range(len(spans)):
        for letter in letters[max(spans[span, 0], 0) : spans[span, 1]]:
            token = id_of[letter]
            tokens[np.uint64(size)] = token
            size += (token | previous) != SEPARATOR  # one separator stands for a run of barriers
            previous = token
        if spans[span, 1] <= len(letters):
            tokens[size] = SEPARATOR
            size += previous != SEPARATOR
            previous = SEPARATOR
    return tokens[:size]


@kernel
def _pack(tokens: Array, bits: int, words: Array) -> None:
    waiting, filled, at = np.int64(0), 0, 0
    for token in tokens:
        waiting |= np.int64(token) << filled
        words[np.uint64(at)] = waiting
        filled += bits
        at += filled >> 3
        waiting >>= filled & ~7
        filled &= 7


@kernel
def _unpack(words: Array, bits: int, tokens: Array) -> None:
    for number in range(len(tokens)):
        bit = number * bits
        tokens[number] = np.int64(words[np.uint64(bit >> 3)]) >> (bit & 7) & ((1 << bits) - 1)

"""The corpus as blocks of tokens, from its text or from the scratch files of a round."""

import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, read_only, uint64_view
from seqmill.base.files import atomic_path
from seqmill.base.kernels import kernel
from seqmill.bpe.corpus import SEPARATOR

_STORED_SHARD = re.compile(r"\d+-\d{5,}\.tokens")  # the name that `Stream` gives one
_STRETCH = 2048  # letters in a row that a sample takes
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
            yield from self._read_letters(self.texts[shard], 0, self.block_size, self.block_size)
            return
        for count, _, packed in self._packed_blocks(shard):
            tokens = np.empty(count, self.id_of.dtype)
            _unpack(uint64_view(packed), token_bits(self.ids), tokens)
            yield tokens

    def sample(self, one_in: int) -> Array:
        """Return about `1 / one_in` of the letters, in evenly spaced stretches."""
        step, size = one_in * _STRETCH, _STRETCH
        return np.concatenate(
            [
                stretch
                for shard, text in enumerate(self.texts)
                for stretch in self._read_letters(text, shard * 7919 % one_in * size, step, size)
            ]
        )

    def is_stored(self, shard: int) -> bool:
        return self.ids == self.first_merged or self._path(shard).exists()

    def is_intact(self, shard: int) -> bool:
        """Whether a stored shard passes its checksums. A power cut may leave it short or blank."""
        if self.ids == self.first_merged:
            return True
        try:
            blocks = self._packed_blocks(shard)
            return all(zlib.crc32(packed.data) == checksum for _, checksum, packed in blocks)
        except (OSError, struct.error):
            return False

    def pack(self, tokens: Array) -> Packed:
        """Pack tokens for `store`, in just enough bits each, with a header for each block."""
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
            file.write(_HEADER.pack(0, 1))  # marks the end; a run of zeros cannot look like it

    def delete(self, shard: int) -> None:
        self._path(shard).unlink(missing_ok=True)

    def _path(self, shard: int) -> Path:
        return self.folder / f"{self.ids}-{shard:05d}.tokens"

    def _packed_size(self, count: int) -> int:
        return count * token_bits(self.ids) // 8 + 8

    def _packed_blocks(self, shard: int) -> Iterator[tuple[int, int, Array]]:
        """Yield each stored block's number of tokens, checksum and bytes."""
        with self._path(shard).open("rb") as file:
            while (header := _HEADER.unpack(file.read(_HEADER.size))) != (0, 1):
                count, checksum = header
                yield count, checksum, np.fromfile(file, np.uint8, self._packed_size(count))

    def _read_letters(self, text: Text, first: int, step: int, size: int) -> Iterator[Array]:
        """Yield as tokens `size` letters of every `step`, starting at `first`."""
        yield np.full(1, SEPARATOR, self.id_of.dtype)
        spans = text.spans()
        starts, ends = np.ascontiguousarray(spans.T)
        last = int(ends.max(initial=0))
        for start in range(first, last, step):
            stop = min(start + size, last)
            inside = spans[np.searchsorted(ends, start, "right") : np.searchsorted(starts, stop)]
            if len(inside):
                yield _letter_ids(read_only(text.read(start, stop)), inside - start, self.id_of)


def remove_stored_shards(folder: Path) -> None:
    """Delete the shards of any stream in this folder, and the folder if that empties it."""
    for path in folder.glob("*.tokens"):
        if _STORED_SHARD.fullmatch(path.name):
            path.unlink()
    with suppress(OSError):
        folder.rmdir()


def recut_blocks(blocks: Iterable[Array], last_cut: Callable[[Array], int]) -> Iterator[Array]:
    """End each block at `last_cut(block)`, and move the rest to the next; at 0, all of it."""
    rest = None
    for block in blocks:
        rest = block if rest is None else np.concatenate((rest, block))
        if cut := last_cut(rest):
            yield rest[:cut]
            rest = rest[cut:]
    if rest is not None:
        yield rest


def token_bits(ids: int) -> int:
    """The bits that one token takes in a vocabulary of `ids`."""
    return (ids - 1).bit_length()


@kernel
def _letter_ids(letters: Array, spans: Array, id_of: Array) -> Array:
    """Turn the letters within spans into ids, with a separator after each span that ends here."""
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

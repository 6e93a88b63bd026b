"""The shard that stores a batch of tokens, and the table that cuts them into rows."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array, Ragged, downcast
from seqmill.base.permutation import Permutation
from seqmill.base.progress import Progress
from seqmill.store import indexes
from seqmill.store.array_file import ArrayFile, Arrays, Stamp
from seqmill.store.tokens import Tokens

FORMAT = "seqmill tokens"
VERSION = 5
WHOLE_CHARACTERS = "whole_characters"  # in a header: offsets take in the characters they cut
TOKEN = "token_"  # before a track's name, for its means in a packed shard


@dataclass(frozen=True)
class RowTable:
    """Where each row lies among its shard's tokens. Each field has one item per row.

    A token is stored once, however many rows hold it.
    """

    record: Array
    row_in_record: Array
    first_token: Array  # these four index the shard's tokens
    stop_token: Array
    first_labelled: Array  # outside this range, the row's labels read as IGNORE
    stop_labelled: Array
    start: Array  # these two are in bytes, within the record as it is stored
    end: Array
    truncated: Array

    @classmethod
    def of_matrix(cls, matrix: Array) -> "RowTable":
        """Build the table from a shard's `rows` array, which `matrix` made."""
        return cls(*np.ascontiguousarray(matrix.T, np.int64))

    def matrix(self) -> Array:
        """Return the table as a shard stores it: an integer array with one column per field."""
        return downcast(np.column_stack([getattr(self, field.name) for field in fields(self)]))

    def __len__(self) -> int:
        return len(self.record)

    def select(self, wanted: Array | slice) -> "RowTable":
        return RowTable(*(getattr(self, field.name)[wanted] for field in fields(self)))


def open_shard(path: Path, stamp: Stamp | None = None) -> ArrayFile:
    return ArrayFile(path, FORMAT, VERSION, stamp)


class Vocabulary:
    """What a shard stores of its tokenizer, which is the same in all shards of an output.

    `before` and `after` are the special ids around each row, and `roles` maps names such as `pad`
    to ids. `steps` and `widths` are as in `Tokens`.
    """

    def __init__(self, shard: Arrays) -> None:
        self._shard = shard
        self.before: list[int] = shard.header["template"][0]
        self.after: list[int] = shard.header["template"][1]
        self.roles: dict[str, int] = shard.header["roles"]

    @cached_property
    def tokens(self) -> Ragged:
        """The token of each id as the vocabulary writes it, in UTF-8."""
        return self._shard.ragged("vocabulary")

    @cached_property
    def spellings(self) -> Ragged:
        """The bytes of text that each id stands for, in shards that do not store the sequence."""
        return self._shard.ragged("spellings") if "spellings" in self._shard else self.tokens

    @cached_property
    def steps(self) -> Array:
        return self._shard.read("steps").astype(np.int64)

    @cached_property
    def widths(self) -> Array:
        return self._shard.read("widths").astype(np.int64)

    @cached_property
    def letters(self) -> Array | None:
        """Each id's letter, if every token that records of DNA or protein can have is one."""
        spelt = self.spellings
        is_longer = np.array([len(text) > 1 and text.isalpha() for text in spelt.to_bytes()])
        return None if is_longer.any() else spelt.values.take(spelt.bounds[:-1], mode="clip")

    @cached_property
    def may_cut_characters(self) -> Array:
        """For each id, False if its bytes are sure to be whole UTF-8 characters."""
        spelt, bounds = np.pad(self.spellings.values, (3, 1)), self.spellings.bounds + 3
        cuts: Array = spelt[bounds[:-1]] & 0xC0 == 0x80
        for back, least in enumerate((0xC0, 0xE0, 0xF0), 1):  # the first bytes of 2, 3 and 4
            cuts |= spelt[bounds[1:] - back] >= least
        return cuts

    def spell(self, ids: Array) -> Array:
        """Return the bytes of text that these ids stand for, end to end."""
        return self.spellings.take(ids).values

    def record_text(self, shard: Arrays, record: int) -> str:
        """Return a record's whole text, even if its rows hold only part of it."""
        if "sequence" in shard:
            return shard.item("sequence", record).tobytes().decode()
        return self.spell(shard.item("input_ids", record)).tobytes().decode()


def read_tokens(shard: Arrays, vocabulary: Vocabulary) -> Tokens:
    offsets = shard.optional("offsets")
    offsets = None if offsets is None else offsets.astype(np.int64)
    return Tokens(shard.ragged("input_ids"), vocabulary.steps, vocabulary.widths, offsets)


def row_order(index: indexes.Index) -> Permutation | None:
    """Give the shuffled order of a split's rows, or None if they are read in shard order."""
    if (seed := index.get("shuffle_seed")) is None:
        return None
    return Permutation(sum(shard["rows"] for shard in index["shards"]), seed)


def first_rows(shard: Arrays) -> tuple[Array, Array]:
    """Give a mask of the records that have a row, and the index of each one's first row.

    The others, such as a record of only N, are left out of packed rows and of documents too.
    """
    records, firsts = np.unique(shard.read("rows")[:, 0], return_index=True)
    has_rows = np.zeros(len(shard.read("input_ids_bounds")) - 1, bool)
    has_rows[records] = True
    return has_rows, firsts


def indexed_shards(index_path: Path) -> Iterator[tuple[ArrayFile, Vocabulary]]:
    """Open in order the shards that a split's index lists, and yield each with the vocabulary."""
    paths = indexes.shard_paths(index_path)
    progress = Progress("shards", len(paths))
    vocabulary = None
    for path in paths:
        shard = open_shard(path)
        vocabulary = vocabulary or Vocabulary(shard)
        yield shard, vocabulary
        progress.advance(1)

"""Reading an output's rows from Python."""

import operator
import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

from seqmill.api import batches
from seqmill.base.array_file import ArrayFile
from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, did_you_mean
from seqmill.data import indexes
from seqmill.data.rows import Row, padding_id, read_row
from seqmill.data.token_shards import Vocabulary, open_shard, row_order

if TYPE_CHECKING:
    import pandas

PREVIEWED_TOKENS = 100_000


def open_output(path: str | os.PathLike[str], split: str = "train") -> "Rows":
    """Give the rows of one split of an output folder, such as `results/outputs/splice_bpe`."""
    splits = splits_of(path)
    if split not in splits:
        raise SeqmillError(f"{path} has no split '{split}'. {did_you_mean(split, splits)}")
    folder = Path(path).expanduser().absolute() / "shards" / split
    if (folder / indexes.OUTDATED).exists():
        raise SeqmillError(
            f"{path}: a run has replaced only part of the split '{split}'. Let it finish, or run "
            "again if it was stopped."
        )
    return Rows(folder / indexes.NAME)


def splits_of(path: str | os.PathLike[str]) -> list[str]:
    found = Path(path).expanduser().glob(f"shards/*/{indexes.NAME}")
    if splits := sorted(index.parent.name for index in found):
        return splits
    raise SeqmillError(f"{path} is not a finished seqmill output, such as results/outputs/NAME.")


class Rows(Sequence[Row]):
    """A split's rows. It holds no open file, so it can be pickled or forked."""

    def __init__(self, index_path: Path) -> None:
        index = indexes.read_index(index_path)
        self.label_names: list[str] | None = index["label_names"]
        self._padding_id = padding_id(index["roles"])
        self._paths = [index_path.with_name(shard["file"]) for shard in index["shards"]]
        self._firsts = list(accumulate((shard["rows"] for shard in index["shards"]), initial=0))
        self._order = row_order(index)
        self._opened: dict[int, ArrayFile] = {}

    def __len__(self) -> int:
        return int(self._firsts[-1])

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = operator.index(index)
        if not -len(self) <= position < len(self):
            raise IndexError(f"row {position} of {len(self)}")
        return self._read(position % len(self), None)

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Pad rows into a batch, with one NumPy array for each key. Text stays a list."""
        return batches.collate(rows, self._padding_id)

    def collator(self, causal: bool = False) -> Callable[[Sequence[Row]], dict[str, Any]]:
        """Give a `data_collator` for `transformers.Trainer`. It needs PyTorch.

        Its `labels` are the rows' own or, with `causal` or where they have none, the ids.
        """
        return partial(batches.model_inputs, padding_id=self._padding_id, causal=causal)

    def to_pandas(self) -> "pandas.DataFrame":
        """Give a line for each row, with its scalar keys and the fields of its `metadata`.

        A field that has the name of a key goes under `metadata.NAME`.
        """
        import pandas  # late, since reading rows needs only NumPy and h5py

        lines = list(map(_scalars, self._read_all()))
        if self._order:
            lines = [lines[n] for n in np.argsort(self._order.positions_of(np.arange(len(self))))]
        return pandas.DataFrame(lines)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= {"_order": None} | state  # which rows that 0.1.0 pickled lack

    def _read_all(self) -> Iterator[Row]:
        for path in self._paths:
            shard = open_shard(path).in_memory()
            for index in range(shard.header["rows"]):
                yield read_row(shard, self._vocabulary, index)

    def _read(self, position: int, most: int | None) -> Row:
        position = self._order.item_at(position) if self._order else position
        number = bisect_right(self._firsts, position) - 1
        shard = self._shard(number)
        return read_row(shard, self._vocabulary, position - self._firsts[number], most)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._shard(0))

    def _shard(self, number: int) -> ArrayFile:
        if number not in self._opened:
            self._opened[number] = open_shard(self._paths[number])
        return self._opened[number]


def _scalars(row: Row) -> dict[str, Any]:
    own = {key: value for key, value in row.items() if isinstance(value, str | int | float)}
    fields = row["metadata"].items()
    return own | {f"metadata.{name}" if name in row else name: value for name, value in fields}


def preview(rows: Rows, position: int) -> Row:
    """Give the start of a row, with its full `length`. A whole row may be a chromosome."""
    return rows._read(position, PREVIEWED_TOKENS)


def token_names(rows: Rows, ids: Array) -> list[str]:
    return rows._vocabulary.tokens.take(ids).to_strings()

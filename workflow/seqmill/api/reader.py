"""Reading an output's rows from Python."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

from seqmill.api.one_per_group import Groups
from seqmill.api.variant_pairs import variant_pairs
from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, did_you_mean
from seqmill.batches import padding
from seqmill.batches.collator import Collator
from seqmill.batches.options import Options
from seqmill.batches.row_origin import UnreadRows, read_rows, with_origin
from seqmill.rows.build import Row, all_rows
from seqmill.rows.opened_split import OpenedSplit
from seqmill.store import indexes
from seqmill.store.fields import padding_id

if TYPE_CHECKING:
    import pandas

PREVIEWED_TOKENS = 100_000


def open_output(path: str | os.PathLike[str], split: str = "train") -> "Rows":
    """Give the rows of one split of an output folder, such as `results/outputs/splice_bpe`."""
    splits = splits_of(path)
    if split not in splits:
        raise SeqmillError(f"{path} has no split '{split}'. {did_you_mean(split, splits)}")
    return Rows(OpenedSplit(Path(path).expanduser().absolute() / "shards" / split))


def splits_of(path: str | os.PathLike[str]) -> list[str]:
    """List an output's splits, including those that a run is still building."""
    folders = Path(path).expanduser().glob("shards/*/")
    signs = (indexes.NAME, indexes.OUTDATED, "*.h5")
    if splits := sorted(f.name for f in folders if any(any(f.glob(sign)) for sign in signs)):
        return splits
    raise SeqmillError(f"{path} is not a finished seqmill output, such as results/outputs/NAME.")


class Rows(Sequence[Row]):
    """A split's rows as they were when it was opened, or only those at the positions `labelled`.

    It holds no open file, so it can be pickled or forked.
    """

    def __init__(self, split: OpenedSplit, labelled: Array | None = None) -> None:
        self.label_names: Any = split.index["label_names"]
        self.track_names: list[str] = split.index.get("track_names", [])
        self._split = split
        self._labelled = labelled
        self._collators: dict[Options, Collator] = {}

    def __len__(self) -> int:
        return len(self._split if self._labelled is None else self._labelled)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return read_rows(self._split, self._positions(range(len(self))[index]))
        position = self._position(operator.index(index))
        return with_origin(self._split.read(position), self._split, position)

    def __getitems__(self, indexes: Iterable[SupportsIndex]) -> list[Row]:
        """Give these rows to a `DataLoader`. They are read only as far as its collator needs."""
        return UnreadRows(self._split, self._positions(indexes))

    def labelled(self) -> "Rows":
        """Give the rows whose record has its label, with no value missing."""
        split = self._split
        if split.labels.key is None:
            raise SeqmillError(f"{split}: none of its rows has a label.")
        lacking = split.positions_of(split.labels.incomplete_rows)
        return Rows(split, np.delete(np.arange(len(split)), lacking))

    def one_per_group(self) -> "Rows":
        """Give one item for each of `split.groups`' groups: one of its rows, drawn anew each time.

        Outside `train` it is always the group's first row, so that two evaluations agree.
        """
        return _OnePerGroup(self._split, self._labelled)

    def variant_pairs(self) -> Array:
        """Give the indexes of each `ref` row and of its `alt` row, as a (pairs, 2) array."""
        pairs = variant_pairs(self._split)
        if self._labelled is None:
            return pairs
        return np.searchsorted(self._labelled, pairs[np.isin(pairs, self._labelled).all(axis=1)])

    def collate(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Pad rows into a batch, with one NumPy array for each key. Text stays a list."""
        return padding.collate(rows, padding_id(self._split.index["roles"]))

    def collator(self, causal: bool = False, **options: Any) -> Collator:
        """Give a `data_collator` for `Trainer`, or a `collate_fn` for `DataLoader`, for PyTorch.

        Its `labels` are the ids of the `masked` share of the tokens, all the ids with `causal`, and
        else the rows' labels. The other options are `reverse_complement`, `crop`, `one_hot`,
        `targets`, `soft_mask_weight`, `keys` and `keep_missing`.
        """
        checked = Options.of_arguments(options | {"causal": causal})
        if checked not in self._collators:
            self._collators[checked] = Collator(self._split, self._labelled is not None, checked)
        return self._collators[checked]

    def batch(
        self, indexes: Iterable[SupportsIndex], seed: int | None = 0, **options: Any
    ) -> dict[str, Any]:
        """Give the batch of these rows that `collator(**options)` would, as NumPy arrays.

        What a row draws depends only on `seed` and its index. With `seed=None` it gets what a
        held-out row does from the collator: fixed masks, its own strand and the middle crop.
        """
        seed = None if seed is None else operator.index(seed)
        return self.collator(**options).arrays(self._for_batch(indexes, seed), seed)

    def to_pandas(self) -> "pandas.DataFrame":
        """Give a table with one line per row: its scalar keys and its `metadata` fields.

        A field that has the name of a key goes under `metadata.NAME`.
        """
        import pandas  # late, since reading rows needs only NumPy and h5py

        split = self._split
        lines = [
            _scalars(row)
            for shard in split.shards()
            for row in all_rows(shard.in_memory(), split.vocabulary)
        ]
        order = np.argsort(split.positions_of(np.arange(len(split))))
        order = order if self._labelled is None else order[self._labelled]
        return pandas.DataFrame([lines[number] for number in order])

    def _for_batch(self, indexes: Iterable[SupportsIndex], seed: int | None) -> list[Row]:
        return self.__getitems__(indexes)

    def _numbers(self, indexes: Iterable[SupportsIndex]) -> Array:
        """Give indexes as an array, counted from the start."""
        numbers = np.fromiter(map(operator.index, indexes), np.int64)
        for outside in numbers[(numbers < -len(self)) | (numbers >= len(self))][:1]:
            raise IndexError(f"row {outside} of {len(self)}")
        return np.where(numbers < 0, numbers + len(self), numbers)

    def _positions(self, indexes: Iterable[SupportsIndex]) -> Array:
        numbers = self._numbers(indexes)
        return numbers if self._labelled is None else self._labelled[numbers]

    def _position(self, index: int) -> int:
        """Convert an index into these rows to a position in the whole split."""
        if not -len(self) <= index < len(self):
            raise IndexError(f"row {index} of {len(self)}")
        return index % len(self) if self._labelled is None else int(self._labelled[index])


class _OnePerGroup(Rows):
    def __init__(self, split: OpenedSplit, labelled: Array | None) -> None:
        super().__init__(split, labelled)
        self._groups = Groups(split, labelled)

    def __len__(self) -> int:
        return len(self._groups)

    def labelled(self) -> Rows:
        return super().labelled().one_per_group()

    def variant_pairs(self) -> Array:
        raise SeqmillError("`variant_pairs` is for all the rows, and these are one of each group.")

    def to_pandas(self) -> "pandas.DataFrame":
        return Rows(self._split, self._positions(range(len(self)))).to_pandas()

    def _for_batch(self, indexes: Iterable[SupportsIndex], seed: int | None) -> list[Row]:
        return UnreadRows(self._split, self._groups.members(self._numbers(indexes), seed))

    def _positions(self, indexes: Iterable[SupportsIndex]) -> Array:
        return self._groups.members(self._numbers(indexes), self._groups.new_seed())

    def _position(self, index: int) -> int:
        return int(self._positions([index])[0])


def _scalars(row: Row) -> dict[str, Any]:
    keys = {key: value for key, value in row.items() if isinstance(value, str | int | float)}
    fields = row["metadata"].items()
    return keys | {f"metadata.{name}" if name in row else name: value for name, value in fields}


def preview(rows: Rows, index: int) -> Row:
    """Give the start of a row, with its full `length`. A whole row may be a chromosome."""
    return rows._split.preview(rows._position(index), PREVIEWED_TOKENS)


def token_names(rows: Rows, ids: Array) -> list[str]:
    return rows._split.vocabulary.tokens.take(ids).to_strings()

"""One split of an output, as it stood when it was opened."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.labels.summary import LabelSummary
from seqmill.rows.build import Row, build_row, build_rows, preview_row
from seqmill.rows.ordinary_tokens import ordinary_tokens
from seqmill.rows.recipes import Builders, builders_of
from seqmill.rows.scattered import Scattered
from seqmill.rows.selection import SingleRow
from seqmill.store import indexes
from seqmill.store.array_file import ArrayFile, OpenFiles, Stamp, most_open_files
from seqmill.store.fields import Field
from seqmill.store.row_facts import RowFacts
from seqmill.store.token_shards import WHOLE_CHARACTERS, Vocabulary, open_shard, row_order

TRAIN = "train"
ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class _Kind:
    """What the shards of one dataset that have the same arrays share."""

    builders: Builders
    facts: RowFacts | None


class Part(NamedTuple):
    """Some of the rows that were asked for, by their `indexes` among those."""

    indexes: Array
    selection: Scattered
    builders: Builders
    facts: RowFacts | None  # their lengths are those of one of its shards


class OpenedSplit:
    """The shards in a folder such as `outputs/NAME/shards/train`. It holds no open file.

    It stamps every shard at once and opens each when it is first needed, so reading a shard that
    a later run has replaced is an error.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index, self._stamps = _index_and_stamps(folder)
        self._firsts = list(accumulate((s["rows"] for s in self.index["shards"]), initial=0))
        self._order = row_order(self.index)
        self._shards: dict[int, ArrayFile] = {}
        self._first_rows = np.array(self._firsts)
        self._kinds: dict[int, _Kind] = {}
        self._kinds_by_key: dict[str, _Kind] = {}

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def __str__(self) -> str:
        return f"{self.folder.parents[1]}, split '{self.folder.name}'"

    @property
    def is_train(self) -> bool:
        return self.folder.name == TRAIN

    def read(self, position: int) -> Row:
        """Build the row at `position` in the order of reading."""
        number, row = self._locate(position)
        with self._shard(number).opened() as shard:
            return build_row(
                SingleRow(shard, self.vocabulary, [row]), self._kind_of(number).builders
            )

    def read_many(self, positions: Array) -> list[Row]:
        """Build the rows at `positions`."""
        rows: dict[int, Row] = {}
        for first in range(0, len(positions), ROWS_AT_ONCE):
            for part in self.parts(positions[first : first + ROWS_AT_ONCE]):
                built = build_rows(part.selection, part.builders)
                rows.update(zip((first + part.indexes).tolist(), built, strict=True))
        return [rows[index] for index in range(len(positions))]

    def parts(self, positions: Array) -> Iterator[Part]:
        """Yield the rows at `positions` in parts that can be built together.

        A part's shards are open only until the next part is asked for.
        """
        stored = self._order.items_at(positions) if self._order else positions
        numbers = np.searchsorted(self._first_rows, stored, "right") - 1
        by_kind, most = defaultdict(list), most_open_files()
        for number in np.unique(numbers).tolist():
            by_kind[self._kind_of(number)].append(number)
        for kind, alike in by_kind.items():
            for some in (alike[first : first + most] for first in range(0, len(alike), most)):
                owners = np.minimum(np.searchsorted(some, numbers), len(some) - 1)
                indexes = np.flatnonzero(np.take(some, owners) == numbers)
                rows = (stored - self._first_rows[numbers])[indexes]
                with OpenFiles([self._shards[number] for number in some]) as files:
                    selection = Scattered.of_numbers(files, self.vocabulary, owners[indexes], rows)
                    yield Part(indexes, selection, kind.builders, kind.facts)

    def preview(self, position: int, most: int) -> Row:
        """Build the first `most` tokens of the row at `position`, as `preview_row` does."""
        number, row = self._locate(position)
        with self._shard(number).opened() as shard:
            return preview_row(shard, self.vocabulary, row, most)

    def positions_of(self, stored: Array) -> Array:
        """Turn the numbers that rows have in the shards into their positions in reading."""
        return self._order.positions_of(stored) if self._order else stored

    def shards(self) -> Iterator[ArrayFile]:
        return map(self._shard, range(len(self._stamps)))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._shard(0))

    @cached_property
    def ordinary_tokens(self) -> Array:
        """For each id, whether a masked language model may be asked for it."""
        used = (np.flatnonzero(s.read("id_counts")) for s in self.shards() if s.header["rows"])
        return ordinary_tokens(self.vocabulary, self.index, next(used, np.arange(0)))

    @cached_property
    def fields(self) -> dict[str, Field]:
        """The fields that all its rows have, by name."""
        with_rows = (n for n, shard in enumerate(self.index["shards"]) if shard["rows"])
        first, *others = [
            kind.builders for kind in dict.fromkeys(map(self._kind_of, with_rows))
        ] or [{}]
        return {field.name: field for field in first if all(field in other for other in others)}

    @cached_property
    def facts(self) -> list[RowFacts]:
        """Those of each shard that has rows and facts."""
        headers = (shard.header for shard in self.shards() if shard.header["rows"])
        return list(filter(None, map(RowFacts.of_header, headers)))

    @cached_property
    def first_arrays(self) -> set[str]:
        """The names of its first shard's arrays, which tell packed rows and pairs."""
        return set(self._shard(0).arrays) if self._stamps else set()

    @cached_property
    def labels(self) -> LabelSummary:
        return LabelSummary.of_shards(self.shards())

    @cached_property
    def train(self) -> "OpenedSplit":
        """The split `train` of the same output, or this one if there is none."""
        folder = self.folder.with_name(TRAIN)
        return self if self.is_train or not folder.exists() else OpenedSplit(folder)

    def _locate(self, position: int) -> tuple[int, int]:
        """Give the number of the shard that holds a row, and the row's number in that shard."""
        stored = self._order.item_at(position) if self._order else position
        number = bisect_right(self._firsts, stored) - 1
        return number, stored - self._firsts[number]

    def _kind_of(self, number: int) -> "_Kind":
        if number not in self._kinds:
            shard = self._shard(number)
            shapes = {name: layout[2][1:] for name, layout in shard.arrays.items()}
            key = repr((shapes, *map(shard.header.get, ("dataset", "classes", WHOLE_CHARACTERS))))
            if key not in self._kinds_by_key:
                self._kinds_by_key[key] = _Kind(
                    builders_of(shard), RowFacts.of_header(shard.header)
                )
            self._kinds[number] = self._kinds_by_key[key]
        return self._kinds[number]

    def _shard(self, number: int) -> ArrayFile:
        if number not in self._shards:
            path = self.folder / self.index["shards"][number]["file"]
            self._shards[number] = open_shard(path, self._stamps[number])
        return self._shards[number]


def _index_and_stamps(folder: Path) -> tuple[indexes.Index, list[Stamp]]:
    """Read a split's index and stamp its shards, unless a run is at work on them.

    A run marks the index as outdated before it replaces a shard, and takes the mark away only
    after it has written a new one. So with no mark and the same index, the shards are the index's.
    """
    path = folder / indexes.NAME
    with suppress(FileNotFoundError):
        before = Stamp.of(path)
        index = indexes.read_index(path)
        stamps = [Stamp.of(folder / shard["file"]) for shard in index["shards"]]
        if not (folder / indexes.OUTDATED).exists() and Stamp.of(path) == before:
            return index, stamps
    raise SeqmillError(
        f"{folder.parents[1]} is being rebuilt, or has lost a file: a run has replaced only part "
        f"of the split '{folder.name}'. Let it finish, or run again if it was stopped."
    )

"""One split of an output, as it stood when it was opened."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.labels.summary import LabelSummary
from seqmill.rows.build import Row, build_row, build_rows, preview_row
from seqmill.rows.ordinary_tokens import ordinary_tokens
from seqmill.rows.recipes import Builders, builders_of
from seqmill.rows.selection import Selection, SingleRow
from seqmill.store import indexes
from seqmill.store.array_file import ArrayFile, Stamp
from seqmill.store.token_shards import Vocabulary, open_shard, row_order

TRAIN = "train"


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
        self._builders: dict[int, Builders] = {}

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
            return build_row(SingleRow(shard, self.vocabulary, [row]), self._builders_of(number))

    def read_many(self, positions: Sequence[int], keys: Collection[str]) -> list[Row]:
        """Build the rows at `positions`, with only these of their keys, a shard at a time."""
        places = [self._locate(position) for position in positions]
        wanted = defaultdict[int, list[int]](list)
        for number, row in places:
            wanted[number].append(row)
        built = {}
        for number, rows in wanted.items():
            builders = {f: way for f, way in self._builders_of(number).items() if f.name in keys}
            select = SingleRow if len(rows) == 1 else Selection
            with self._shard(number).opened() as shard:
                built[number] = iter(build_rows(select(shard, self.vocabulary, rows), builders))
        return [next(built[number]) for number, _ in places]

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

    def _builders_of(self, number: int) -> Builders:
        if number not in self._builders:
            self._builders[number] = builders_of(self._shard(number))
        return self._builders[number]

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

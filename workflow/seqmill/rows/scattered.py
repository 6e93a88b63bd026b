"""Reading rows that lie in many shards, as those of a shuffled batch do."""

from functools import cached_property

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.rows.selection import PerRow, Selection
from seqmill.store.array_file import OpenFiles
from seqmill.store.token_shards import RowTable, Vocabulary


class Scattered(Selection):
    """Rows of open shards that all have the same fields. `owners` gives each row's shard."""

    def __init__(self, files: OpenFiles, vocabulary: Vocabulary, owners: Array, rows: RowTable):
        self._files, self._owners = files, owners
        self._hold(files.first, vocabulary, rows, len(owners))

    @classmethod
    def of_numbers(
        cls, files: OpenFiles, vocabulary: Vocabulary, owners: Array, numbers: Array
    ) -> "Scattered":
        """Select rows by their numbers in their shards."""
        table = RowTable.of_matrix(files.values("rows", owners, numbers))
        return cls(files, vocabulary, owners, table)

    def select(self, wanted: Array) -> "Scattered":
        if wanted.all():
            return self
        owners, rows = self._owners[wanted], self.rows.select(wanted)
        return Scattered(self._files, self.vocabulary, owners, rows)

    def slices(self, name: str, starts: PerRow, stops: PerRow) -> Array:
        return self._files.slices(name, self._owners, starts, stops)

    def by_record(self, name: str) -> Array:
        return self._files.values(name, self._owners, self.rows.record)

    def spell_within(self, spans: Array) -> Array:
        """Give the text of a stretch of each row, from its tokens. `spans` count in its record."""
        spans = spans - self.rows.start[:, None]
        if (letters := self.vocabulary.letters) is not None:  # then only those tokens are read
            return letters.take(self.slices("input_ids", *(spans.T + self.rows.first_token)))
        text, lengths = self.spell(), self.lengths("base")
        is_whole = np.diff(spans).sum() == len(text)
        return text if is_whole else Ragged(text, bounds_of(lengths)).within(spans).values

    def bases(self, name: str, spans: Array) -> Array:
        """Read a stretch of each row's record, from an array with one value per base."""
        if not self._record_starts:
            self._record_starts.append(self.integers(f"{name}_bounds"))
        return self.slices(name, *(spans.T + self._record_starts[0]))

    @cached_property
    def _record_starts(self) -> list[Array]:
        """Holds the bounds of the first such array that is read, since all have the same."""
        return []

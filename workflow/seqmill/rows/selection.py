"""Reading from a shard's arrays the parts that some of its rows cover."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.rows.whole_characters import widen
from seqmill.store.array_file import Arrays
from seqmill.store.fields import Field
from seqmill.store.token_shards import WHOLE_CHARACTERS, RowTable, Vocabulary

# A number for each row: an array, or in a `SingleRow` a Python number. Arithmetic suits both.
PerRow = Any

VALUES_PER_READ = 4096  # one more read takes about as long as reading so many more values


class Selection:
    """Rows of one shard, by their numbers in it, in any order. There must be at least one.

    Its methods give the values of all the rows end to end. Recipes reach the shard only through
    them, so that each recipe serves a `SingleRow` too.
    """

    def __init__(self, shard: Arrays, vocabulary: Vocabulary, numbers: Sequence[int] | Array):
        self.shard, self.count = shard, len(numbers)
        self._hold(shard, vocabulary, self._row_table(numbers), len(numbers))

    def _hold(self, shard: Arrays, vocabulary: Vocabulary, rows: RowTable, count: int) -> None:
        self.shard, self.vocabulary, self.rows, self.count = shard, vocabulary, rows, count
        self.before, self.after = vocabulary.before, vocabulary.after
        self.token_counts: PerRow = self.rows.stop_token - self.rows.first_token

    @cached_property
    def stored_ids(self) -> Array:
        """The rows' ids. Like `token_counts` and `spans`, they leave out the special tokens."""
        return self.by_token("input_ids")

    @cached_property
    def ids(self) -> Array:
        """The same as int64, with which NumPy indexes fastest."""
        return self.stored_ids.astype(np.int64)

    @cached_property
    def spans(self) -> Array:
        """Each token's start and end in its record as that is stored, as a (tokens, 2) array."""
        if "offsets" in self.shard:
            return self.by_token("offsets").astype(np.int64)
        if self._widened:
            return self._widened[0]
        steps = self.vocabulary.steps[self.ids]
        starts = steps.cumsum() - steps
        starts += self.for_each_token(
            self.rows.start - starts.take(self.firsts(self.token_counts), mode="clip")
        )
        spans = np.empty((len(starts), 2), np.int64)
        spans[:, 0], spans[:, 1] = starts, starts + self.vocabulary.widths[self.ids]
        return spans

    def text(self) -> Array:
        """Give the rows' text, which their tokens spell where the shard does not store it."""
        if "sequence" in self.shard:
            return self.by_base("sequence")
        return self._widened[1] if self._widened else self.spell()

    @cached_property
    def _widened(self) -> tuple[Array, Array] | None:
        """The `spans` and the text, where they must take in a character that a token cuts."""
        if WHOLE_CHARACTERS not in self.shard.header:
            return None
        if not self.vocabulary.may_cut_characters[self.ids].any():
            return None
        rows, margin = self.rows, 3  # tokens, which have the rest of any character
        low = np.maximum(rows.first_token - margin, self.integers("input_ids_bounds"))
        record_stop = self.slices("input_ids_bounds", rows.record + 1, rows.record + 2)
        high = np.minimum(rows.stop_token + margin, record_stop.astype(np.int64).reshape(low.shape))
        spelt = self.vocabulary.spellings.take(self.slices("input_ids", low, high))
        return widen(
            spelt, *np.atleast_1d(high - low, rows.first_token - low, self.token_counts, rows.start)
        )

    @cached_property
    def coordinates(self) -> PerRow:
        """The start, end and strand of each row's record on its chromosome."""
        return self.integers("coordinates")

    def lengths(self, per: str) -> PerRow:
        """Count each row's bases, or for "token" its tokens with the special ones."""
        if per == "token":
            return self.token_counts + (len(self.before) + len(self.after))
        return self.rows.end - self.rows.start

    def by_token(self, name: str) -> Array:
        """Read the rows' part of an array with one value per token."""
        return self.slices(name, self.rows.first_token, self.rows.stop_token)

    def by_base(self, name: str) -> Array:
        """Read the rows' part of a ragged array with one value per base of each record."""
        starts = self.integers(f"{name}_bounds")
        return self.slices(name, starts + self.rows.start, starts + self.rows.end)

    def by_record(self, name: str) -> Array:
        """Read for each row its record's value, of an array with one value per record."""
        return self.slices(name, self.rows.record, self.rows.record + 1)

    def spell(self) -> Array:
        """Give the bytes of text that the rows' tokens stand for."""
        return self.vocabulary.spell(self.ids)

    def with_template(self, values: Array, field: Field) -> Array:
        """Add to per-token values the field's filler for each special token."""
        return self.pad(values, self.token_counts, len(self.before), len(self.after), field)

    # `SingleRow` has its own form of each method from here on.

    def _row_table(self, numbers: Sequence[int] | Array) -> RowTable:
        return RowTable.of_matrix(self.slices("rows", np.asarray(numbers), np.add(numbers, 1)))

    def slices(self, name: str, starts: PerRow, stops: PerRow) -> Array:
        """Join each row's `array[start:stop]`, in one read unless the slices lie far apart."""
        low, high, read = int(starts.min()), int(stops.max()), self.shard.read
        if np.array_equal(starts[1:], stops[:-1]):
            return read(name, low, high)
        edges = np.column_stack((starts, stops))
        if high - low > (stops - starts).sum() + VALUES_PER_READ * self.count:
            return np.concatenate([read(name, start, stop) for start, stop in edges.tolist()])
        with_gaps = Ragged(read(name, low, high), edges.ravel() - low)
        return with_gaps.take(np.arange(0, edges.size, 2)).values

    def integers(self, name: str) -> PerRow:
        """Read `by_record` for arithmetic. A vector per record unpacks into its components."""
        return self.by_record(name).astype(np.int64).T

    def items(self, name: str) -> Ragged | list[Array]:
        """Read for each row its record's whole item of a ragged array, such as its name."""
        edges = self.slices(f"{name}_bounds", self.rows.record, self.rows.record + 2)
        starts, stops = edges.astype(np.int64).reshape(-1, 2).T
        return self.cut(self.slices(name, starts, stops), stops - starts)

    def cut(self, values: Array, lengths: PerRow) -> Ragged | list[Array]:
        """Cut values into one item for each row."""
        return Ragged(values, bounds_of(lengths))

    def firsts(self, lengths: PerRow) -> PerRow:
        """Give where each row starts among values of which it has so many."""
        return bounds_of(lengths)[:-1]

    def for_each_token(self, values: PerRow, axes: int = 1) -> Any:
        """Spread the rows' numbers over their tokens, to add to a per-token array with `axes`."""
        return values.repeat(self.token_counts).reshape(-1, *[1] * (axes - 1))

    def where(self, condition: PerRow, chosen: PerRow, otherwise: PerRow) -> PerRow:
        """Choose for each row, as `np.where` does."""
        return np.where(condition, chosen, otherwise)

    def column(self, values: PerRow) -> Array | list[Any]:
        """Make a column of the rows' numbers, or of one number for them all."""
        return np.full(self.count, values)

    def pad(self, values: Array, counts: PerRow, head: PerRow, tail: PerRow, field: Field) -> Array:
        """Put `head` fillers before each row's `counts` values, and `tail` after them."""
        runs = np.empty((self.count, 3), np.int64)
        runs[:, 0], runs[:, 1], runs[:, 2] = head, counts, tail
        if (total := runs.sum()) == len(values):
            return values
        dtype = np.result_type(values, field.row_dtype or values)
        if (runs == runs[0]).all():
            (head, count, _), inner = runs[0].tolist(), values.shape[1:]
            by_row = np.empty((self.count, total // self.count, *inner), dtype)
            by_row[:, :head] = by_row[:, head + count :] = field.filler
            by_row[:, head : head + count] = values.reshape(self.count, count, *inner)
            return by_row.reshape(total, *inner)
        padded = np.full((total, *values.shape[1:]), field.filler, dtype)
        # A flat mask is several times quicker than one that picks vectors.
        kept = np.tile([False, True, False], self.count).repeat(runs.ravel() * padded[0].size)
        padded.reshape(-1)[kept] = values.ravel()
        return padded


class SingleRow(Selection):
    """One row, whose numbers are Python's: arrays of one item would slow `rows[i]` down."""

    def shorten(self, most: int) -> None:
        """Keep only the row's first `most` tokens and their bases. Call it before any read."""
        if most < self.token_counts:
            rows, stop = self.rows, self.rows.first_token + most
            labelled = np.minimum((rows.first_labelled, rows.stop_labelled), stop).tolist()
            self.after, self.token_counts = [], most
            self.rows = replace(
                rows, stop_token=stop, first_labelled=labelled[0], stop_labelled=labelled[1]
            )
            self.rows = replace(self.rows, end=self.spans[-1, 1].item())

    def _row_table(self, numbers: Sequence[int] | Array) -> RowTable:
        return RowTable(*self.shard.read("rows", numbers[0], numbers[0] + 1).tolist()[0])

    def slices(self, name: str, starts: PerRow, stops: PerRow) -> Array:
        return self.shard.read(name, starts, stops)

    def integers(self, name: str) -> PerRow:
        return self.by_record(name).tolist()[0]

    def items(self, name: str) -> list[Array]:
        return [self.shard.item(name, int(self.rows.record))]

    def cut(self, values: Array, lengths: PerRow) -> list[Array]:
        return [values]

    def firsts(self, lengths: PerRow) -> PerRow:
        return 0

    def for_each_token(self, values: PerRow, axes: int = 1) -> Any:
        return values

    def where(self, condition: PerRow, chosen: PerRow, otherwise: PerRow) -> PerRow:
        return chosen if condition else otherwise

    def column(self, values: PerRow) -> list[Any]:
        return [values]

    def pad(self, values: Array, counts: PerRow, head: PerRow, tail: PerRow, field: Field) -> Array:
        if not head and not tail:
            return values
        shape = (head + counts + tail, *values.shape[1:])
        padded = np.empty(shape, field.row_dtype or values.dtype)
        padded.fill(field.filler)
        padded[head : head + counts] = values
        return padded


def parts(items: Ragged | Array | list[Any]) -> list[Any]:
    """List the rows' items, of a column that is cut into rows or that has one value for each."""
    if isinstance(items, Ragged):
        return [items.values[start:stop] for start, stop in pairwise(items.bounds.tolist())]
    return list(items)

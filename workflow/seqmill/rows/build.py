"""Cutting the columns of a `Selection` into rows."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.rows.recipes import Builder, Builders, Column, builders_of
from seqmill.rows.selection import Selection, SingleRow, parts
from seqmill.store.array_file import Arrays
from seqmill.store.fields import Field
from seqmill.store.token_shards import Vocabulary

Row = dict[str, Any]

ROWS_AT_ONCE = 64  # of `all_rows`; a glycan's matrices can take half a megabyte


def build_rows(selection: Selection, builders: Builders) -> list[Row]:
    """Build these fields of the selected rows."""
    rows: list[Row] = [{} for _ in range(selection.count)]
    for field, build in builders.items():
        column = cut_column(selection, field, build)
        if isinstance(column, Ragged):
            column = Ragged(_in_row(field, column.values), column.bounds)
        values = (
            column.tolist()
            if isinstance(column, np.ndarray) and column.ndim == 1
            else parts(column)
        )
        if isinstance(values[0], np.ndarray) and not isinstance(column, Ragged):
            values = [_in_row(field, value) for value in values]
        for row, value in zip(rows, values, strict=True):
            row[field.name] = value
    return rows


def cut_column(selection: Selection, field: Field, build: Builder) -> Column:
    """Build a field of the selected rows: an array with an item for each, a `Ragged`, or a list."""
    column = build(selection, field)
    if field.dtype in (str, dict):
        return [_in_row(field, value) for value in parts(column)]
    if isinstance(column, np.ndarray) and field.per != "record":
        return selection.cut(column, selection.lengths(field.per))
    return column


def build_row(selection: SingleRow, builders: Builders) -> Row:
    """Give the one row that `build_rows` would, without cutting its columns."""
    row = {}
    for field, build in builders.items():
        column = build(selection, field)
        is_whole = isinstance(column, np.ndarray) and field.per != "record"
        row[field.name] = _in_row(field, column if is_whole else column[0])
    return row


def all_rows(shard: Arrays, vocabulary: Vocabulary) -> Iterator[Row]:
    """Yield every row of a shard, in the order in which it stores them."""
    builders, numbers = builders_of(shard), range(shard.header["rows"])
    for first in numbers[::ROWS_AT_ONCE]:
        selection = Selection(shard, vocabulary, numbers[first : first + ROWS_AT_ONCE])
        yield from build_rows(selection, builders)


def preview_row(shard: Arrays, vocabulary: Vocabulary, number: int, most: int) -> Row:
    """Build a row's first `most` tokens, with no matrices, and add the whole row's `length`."""
    selection = SingleRow(shard, vocabulary, [number])
    length = selection.lengths("token")
    selection.shorten(most)
    builders = {field: build for field, build in builders_of(shard).items() if field.per != "pair"}
    return build_row(selection, builders) | {"length": length}


def _in_row(field: Field, value: Any) -> Any:
    """Turn a row's part of a column into a string, a mapping, a Python number or an array."""
    dtype = field.dtype
    if not isinstance(value, np.ndarray):
        if dtype is dict:
            return {} if value == "{}" else json.loads(value)
        return value.item() if isinstance(value, np.generic) else value
    if dtype is str or dtype is dict:
        # A row of byte tokens can start or end within a character.
        text = value.tobytes().decode(errors="replace")
        return text if dtype is str else json.loads(text)
    return value.astype(field.row_dtype or value.dtype, copy=False)

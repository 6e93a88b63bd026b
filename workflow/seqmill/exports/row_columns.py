"""Converting a token shard's rows to an Arrow table."""

from typing import Any

import numpy as np
import pyarrow as pa

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.rows.recipes import Column, builders_of
from seqmill.rows.selection import Selection
from seqmill.store.array_file import Arrays
from seqmill.store.fields import Field
from seqmill.store.token_shards import Vocabulary


class _ArrowSelection(Selection):
    def spell(self) -> Array:
        """Spell the tokens with Arrow, which gathers short strings quicker than NumPy."""
        spellings = self.vocabulary.spellings
        buffers = [None, pa.py_buffer(spellings.bounds), pa.py_buffer(spellings.values)]
        spelled = pa.Array.from_buffers(pa.large_binary(), len(spellings), buffers).take(self.ids)
        return np.frombuffer(spelled.buffers()[2], np.uint8)


def table_of(shard: Arrays, vocabulary: Vocabulary, numbers: range) -> Any:
    """Give these rows as an Arrow table, with `metadata` as JSON text."""
    selection = _ArrowSelection(shard, vocabulary, np.arange(numbers.start, numbers.stop))
    return pa.table(
        {
            field.name: _as_arrow(selection, field, build(selection, field))
            for field, build in builders_of(shard).items()
        }
    )


def _as_arrow(selection: Selection, field: Field, column: Column) -> Any:
    """Convert a column to an Arrow array of the field's type, with one item per row."""
    if isinstance(column, Ragged):
        return _strings(column)
    if isinstance(column, list):
        if field.per not in ("pair", "part"):
            return pa.array(column)
        shapes = np.array([matrix.shape for matrix in column])
        column = np.concatenate([matrix.ravel() for matrix in column])
    else:
        shapes = np.tile(np.array(column.shape[1:], np.int64), (selection.count, 1))
        if field.per != "record":
            shapes = np.column_stack((selection.lengths(field.per), shapes))
    return _nested(column.ravel().astype(field.dtype or column.dtype, copy=False), shapes)


def _nested(flat: Array, shapes: Array) -> Any:
    """Cut flat values into one array for each row of `shapes`, as lists within lists."""
    column = pa.array(flat)
    for axis in reversed(range(shapes.shape[1])):  # from the inside out
        lists, sizes = shapes[:, :axis].prod(axis=1), shapes[:, axis]
        if (sizes == sizes[0]).all() and sizes[0]:
            bounds = np.arange(0, len(column) + 1, sizes[0], dtype=np.int32)
        else:
            bounds = bounds_of(np.repeat(sizes, lists)).astype(np.int32)
        column = pa.ListArray.from_arrays(bounds, column)
    return column


def _strings(texts: Ragged) -> Any:
    """Convert UTF-8 texts to Arrow strings, with no copy unless one is cut within a character."""
    buffers = pa.py_buffer(texts.bounds.astype(np.int32)), pa.py_buffer(texts.values)
    column = pa.StringArray.from_buffers(len(texts), *buffers)
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        return pa.array([text.decode(errors="replace") for text in texts.to_bytes()])
    return column

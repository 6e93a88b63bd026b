"""Stacking the values of rows, each padded at its end."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.rows.recipes import Column
from seqmill.rows.selection import parts
from seqmill.store.fields import FIELDS, track_fields
from seqmill.store.records import BASE

# A key's values for some rows of a batch: their places in it, and a column that is cut into rows.
Piece = tuple[Array, Column]


def collate(rows: Sequence[Mapping[str, Any]], padding_id: int) -> dict[str, Any]:
    """Stack rows into one dict of arrays, each padded at the end to the largest row's shape.

    `input_ids` are padded with `padding_id`, and other keys with their field's filler, or else
    with 0. Strings and mappings are gathered in lists. A key that some rows lack is left out.
    """
    require_rows(rows)
    rows = list(rows)
    tracks = (field for key in rows[0] if is_track(rows[0], key) for field in track_fields(key))
    fillers = {field.name: field.filler for field in (*tracks, *FIELDS.values())}
    fillers["input_ids"] = padding_id
    shared, slots = set(rows[0]).intersection(*rows), np.arange(len(rows))
    return {
        key: stack([(slots, [row[key] for row in rows])], len(rows), fillers.get(key, 0))
        for key in filter(shared.__contains__, rows[0])
    }


def require_rows(rows: Sequence[Any] | Array) -> None:
    if not len(rows):
        raise SeqmillError("a batch needs at least one row.")


def is_track(row: Mapping[str, Any], key: str) -> bool:
    """Tell whether a key holds a track's mean over each token. Packed rows have only those."""
    is_means = "position_ids" in row and np.asarray(row[key]).dtype.kind == "f"
    return BASE + key in row or (is_means and key not in ("labels", "label"))


def stack(pieces: list[Piece], count: int, filler: float, dtype: type | None = None) -> Any:
    """Join a key's pieces into an array for `count` rows, or for text into a list.

    A row that no piece has is all `filler`.
    """
    first = pieces[0][1]
    if isinstance(first, list) and isinstance(first[0], str | Mapping):
        listed: list[Any] = [None] * count
        for slots, column in pieces:
            for slot, value in zip(slots.tolist(), parts(column), strict=True):
                listed[slot] = value
        return listed
    blocks = [(slots, _padded(column, filler, dtype)) for slots, column in pieces]
    if len(blocks) == 1 and np.array_equal(blocks[0][0], np.arange(count)):
        return blocks[0][1]
    shape = np.max([block.shape[1:] for _, block in blocks], axis=0).astype(int)
    whole = np.full((count, *shape), filler, np.result_type(*{block.dtype for _, block in blocks}))
    for slots, block in blocks:
        place: Any = (slots, *map(slice, block.shape[1:]))
        whole[place] = block
    return whole


def lengths_of(pieces: list[Piece], count: int) -> Array:
    """Give each row's number of values."""
    lengths = np.zeros(count, np.int64)
    for slots, column in pieces:
        lengths[slots] = column.lengths if isinstance(column, Ragged) else list(map(len, column))
    return lengths


def within_lengths(lengths: Array, dtype: type = bool) -> Array:
    """Give a (rows, longest) mask of the places that are not padding."""
    runs = np.column_stack((lengths, lengths.max() - lengths)).ravel()
    if not runs[1::2].any():
        return np.ones((len(lengths), lengths[0]), dtype)
    return np.tile(np.array([1, 0], dtype), len(lengths)).repeat(runs).reshape(len(lengths), -1)


def _padded(column: Column, filler: float, dtype: type | None) -> Array:
    if isinstance(column, np.ndarray):
        return column.astype(dtype or column.dtype, copy=False)
    if isinstance(column, list):
        return _padded_items(column, filler, dtype)
    values, lengths = column.values, column.lengths
    shape = (len(lengths), lengths.max(), *values.shape[1:])
    if len(values) < shape[0] * shape[1]:
        kind = np.result_type(values, np.min_scalar_type(filler))
        values = np.full(shape, filler, kind)
        values.reshape(-1)[within_lengths(lengths * values[0, 0].size).ravel()] = (
            column.values.ravel()
        )
    return values.reshape(shape).astype(dtype or column.values.dtype, copy=False)


def _padded_items(items: list[Any], filler: float, dtype: type | None) -> Array:
    if isinstance(items[0], int | float):
        return np.array(items, dtype)
    arrays = list(map(np.asarray, items))
    shapes = {array.shape for array in arrays}
    if len(shapes) == 1:
        return np.array(arrays, dtype)
    shape = np.max(list(shapes), axis=0)
    padded = np.full(
        (len(arrays), *shape), filler, dtype or np.result_type(*{a.dtype for a in arrays})
    )
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return padded

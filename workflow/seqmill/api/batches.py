"""Padding rows into a batch, and mapping a model's per-token values back to bases."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from seqmill.base.arrays import IGNORE, Array
from seqmill.base.errors import SeqmillError
from seqmill.store.fields import FIELDS, track_fields
from seqmill.store.records import BASE


def collate(rows: Sequence[Mapping[str, Any]], padding_id: int) -> dict[str, Any]:
    """Stack rows into one dict of arrays, each padded at the end to the largest row's shape.

    `input_ids` are padded with `padding_id`, and other keys with their field's filler, or else
    with 0. Strings and mappings are gathered in lists. A key that some rows lack is left out.
    """
    if not len(rows):
        raise SeqmillError("a batch needs at least one row.")
    tracks = (field for key in rows[0] if is_track(rows[0], key) for field in track_fields(key))
    fillers = {field.name: field.filler for field in (*tracks, *FIELDS.values())}
    fillers["input_ids"] = padding_id
    batch: dict[str, Any] = {}
    for key in (key for key in rows[0] if all(key in row for row in rows)):
        values = [row[key] for row in rows]
        if isinstance(values[0], str | Mapping):
            batch[key] = values
        else:
            batch[key] = _pad_and_stack(
                [np.asarray(value) for value in values], fillers.get(key, 0)
            )
    return batch


def is_track(row: Mapping[str, Any], key: str) -> bool:
    """Tell whether a key holds a track's mean over each token. Packed rows have only those."""
    is_means = "position_ids" in row and np.asarray(row[key]).dtype.kind == "f"
    return BASE + key in row or (is_means and key not in ("labels", "label"))


def _pad_and_stack(arrays: list[Array], filler: float) -> Array:
    """Stack arrays on a new first axis, and fill each axis up to the largest one's size."""
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    padded = np.full((len(arrays), *shape), filler, np.result_type(*{a.dtype for a in arrays}))
    for number, array in enumerate(arrays):
        padded[(slice(number, number + 1), *map(slice, array.shape))] = array
    return padded


def to_bases(row: Mapping[str, Any], values: npt.ArrayLike) -> Array:
    """Map per-token values, special tokens included, to per-base values of `row["sequence"]`.

    A base gets the value of the token over it, but an overlapping k-mer stands only for the base
    that `row["anchor"]` names. A base with no token gets -100, or NaN among floats. Values may have
    more axes, as logits do, and padding after the row's end.
    """
    offsets, given = np.asarray(row["offsets"]), np.asarray(values)
    if given.ndim == 0 or len(given) < len(offsets):
        raise SeqmillError(
            f"the row has {len(offsets):,} tokens, special ones included, but the values have the "
            f"shape {given.shape}."
        )
    real_offsets = offsets[offsets[:, 1] > 0]
    positions = (
        np.arange(real_offsets[0, 0], real_offsets[-1, 1]) if len(real_offsets) else np.arange(0)
    )
    tokens = np.flatnonzero(offsets[:, 1] > offsets[:, 0])
    if not len(tokens):
        return given[:0]
    starts, ends = offsets[tokens].T
    if "anchor" in row:
        starts = starts + int(row["anchor"])
        ends = starts + 1
    nearest = np.maximum(np.searchsorted(starts, positions, "right") - 1, 0)
    spread: Array = given[tokens[nearest]]
    uncovered = (positions < starts[nearest]) | (positions >= ends[nearest])
    if uncovered.any():
        spread = spread.astype(np.result_type(spread, np.int8))
        spread[uncovered] = np.nan if spread.dtype.kind == "f" else IGNORE
    return spread

"""Drawn bases in the form of a token shard, so that the recipes of rows build their keys too."""

from collections.abc import Collection
from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np

from seqmill.base.arrays import Array
from seqmill.batches.drawn_bases import DrawnBases
from seqmill.rows.selection import Selection
from seqmill.store.array_file import Arrays, ragged_arrays
from seqmill.store.records import BASE
from seqmill.store.token_shards import RowTable

if TYPE_CHECKING:
    from seqmill.batches.encoder import Encoder

_PLACES = ("start", "end", "strand", "blocks", "core")


def as_selection(bases: DrawnBases, keys: Collection[str], encoder: "Encoder | None") -> Selection:
    """Give a row for each stretch, to build `keys` from. With no encoder, it has no tokens."""
    stored, arrays = bases.stored, ragged_arrays("sequence", bases.letters)
    for name in {name for key in keys for name in (key, BASE + key) if name.startswith(BASE)}:
        if name in stored.shard:
            arrays |= ragged_arrays(name, bases.track(name))
    if any(key in keys for key in _PLACES):
        arrays["coordinates"], blocks = bases.place()
        arrays |= ragged_arrays("blocks", blocks)
    if "core" in keys:  # less any padding
        whole = stored.by_record("core_coordinates").astype(np.int64)
        arrays["core_coordinates"] = bases.place(True)[0][:, :2].clip(whole[:, :1], whole[:, 1:])
    if encoder:
        arrays |= encoder.token_arrays(arrays, bases.facts, stored.vocabulary, "labels" in keys)
    else:
        arrays["rows"] = _without_tokens(bases.letters.lengths)
    return Selection(Arrays(stored.shard.header, arrays), stored.vocabulary, range(stored.count))


def _without_tokens(lengths: Array) -> Array:
    columns = {field.name: np.zeros_like(lengths) for field in fields(RowTable)}
    return RowTable(**columns | {"record": np.arange(len(lengths)), "end": lengths}).matrix()

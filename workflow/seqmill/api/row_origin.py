"""Letting a collator tell which split a row came from, and where in it.

`Trainer` has one collator for all splits, and hands it new dicts with only the keys that the model
takes. It would not filter a row of another type, but other collators need it to drop the text. So
the origin travels with `input_ids`: a plain array, whose `base` holds the origin as an attribute.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.rows.opened_split import OpenedSplit


class Origin(NamedTuple):
    split: OpenedSplit
    position: int


class _Owner(np.ndarray[Any, Any]):
    origin: Origin


def with_origin(ids: Array, origin: Origin) -> Array:
    """Copy the ids into an array that remembers `origin`. Slices of it do too, and copies don't."""
    owner = _Owner(ids.shape, ids.dtype)
    owner[:], owner.origin = ids, origin
    return owner.view(np.ndarray)


def origin_of(row: Mapping[str, Any]) -> Origin | None:
    owner = row["input_ids"]
    while owner is not None and not isinstance(owner, _Owner):
        owner = getattr(owner, "base", None)
    return getattr(owner, "origin", None)

"""Mapping a model's per-token values back to bases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from seqmill.base.arrays import IGNORE, Array
from seqmill.base.errors import SeqmillError


def to_bases(row: Mapping[str, Any], values: npt.ArrayLike) -> Array:
    """Map per-token values, special tokens included, to per-base values of `row["sequence"]`.

    A base gets the value of the token over it, but an overlapping k-mer stands only for the base
    that `row["anchor"]` names. A base with no token gets -100, or NaN among floats. Values may have
    more axes, as logits do, and padding after the row's end.
    """
    if "token_type_ids" in row:
        raise SeqmillError("a pair's row has two sequences, and `to_bases` is for one.")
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

"""Whole records as one run of ids: what `nanogpt` and `megatron` share."""

from pathlib import Path

import numpy as np
import numpy.typing as npt

from seqmill.base.array_file import Arrays
from seqmill.base.arrays import Array
from seqmill.data.token_shards import RowTable, indexed_shards


def has_rows(shard: Arrays) -> Array:
    """For each record. One that gave no row, as with only N, is left out here too."""
    wanted = np.zeros(len(shard.read("input_ids_bounds")) - 1, bool)
    wanted[RowTable.of_matrix(shard.read("rows")).record] = True
    return wanted


def write_ids(index_path: Path, path: Path, dtype: npt.DTypeLike, eos_id: int | None) -> None:
    with path.open("wb") as file:
        for shard, _ in indexed_shards(index_path):
            records = shard.ragged("input_ids").select(has_rows(shard))
            ids = records.values.astype(dtype, copy=False)
            file.write((ids if eos_id is None else np.insert(ids, records.bounds[1:], eos_id)).data)

"""What `nanogpt` and `megatron` share: writing whole records as one flat stream of ids."""

from pathlib import Path

import numpy as np
import numpy.typing as npt

from seqmill.base.array_file import Arrays
from seqmill.base.arrays import Array
from seqmill.data.token_shards import RowTable, indexed_shards


def has_rows(shard: Arrays) -> Array:
    """Return a mask of the shard's records that gave at least one row.

    The others, such as a record of only N, are left out of these exports too.
    """
    wanted = np.zeros(len(shard.read("input_ids_bounds")) - 1, bool)
    wanted[RowTable.of_matrix(shard.read("rows")).record] = True
    return wanted


def write_ids(index_path: Path, path: Path, dtype: npt.DTypeLike, eos_id: int | None) -> None:
    """Write the ids of a split's records to a binary file, with `eos_id`, if any, after each."""
    with path.open("wb") as file:
        for shard, _ in indexed_shards(index_path):
            records = shard.ragged("input_ids").select(has_rows(shard))
            ids = records.values.astype(dtype, copy=False)
            file.write((ids if eos_id is None else np.insert(ids, records.bounds[1:], eos_id)).data)

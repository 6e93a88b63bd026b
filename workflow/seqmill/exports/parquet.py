"""The `parquet` export: the rows of `open_output`, with a column for each key."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path
from seqmill.config.registry import LONGEST_PARQUET_ROW, Settings
from seqmill.data import indexes
from seqmill.data.rows import Row, read_row
from seqmill.data.token_shards import indexed_shards

VERSION = 1
GROUP_BYTES = 32 << 20  # of rows in memory, for one row group
ROW_OVERHEAD = 2000  # bytes of Python objects

# Other integer arrays are int16: they hold classes, or counts of residues.
INTEGER_TYPES = {
    "input_ids": np.int32,
    "attention_mask": np.int8,
    "offsets": np.int64,
    "label": np.int64,
}
NO_ROWS = {
    "id": pa.string(),
    "input_ids": pa.list_(pa.int32()),
    "attention_mask": pa.list_(pa.int8()),
}


def write(index_path: Path, path: Path, settings: Settings) -> None:
    shards = indexes.read_index(index_path)["shards"]
    if (longest := max((s["longest_row"] for s in shards), default=0)) > LONGEST_PARQUET_ROW:
        raise SeqmillError(
            f"outputs.{settings['name']}: a row has {longest:,} tokens, and the limit for "
            f"`parquet` is {LONGEST_PARQUET_ROW:,}. Set `max_length` to cut records into rows."
        )
    tables = map(_table, _row_groups(index_path))
    first = next(tables, pa.schema(NO_ROWS).empty_table())
    schema = first.schema.with_metadata({"seqmill_format_version": str(VERSION)})
    with (
        atomic_path(path) as scratch,
        pq.ParquetWriter(scratch, schema, compression="zstd") as file,
    ):
        for table in filter(len, chain([first], tables)):  # readers trip on an empty row group
            file.write_table(table)


def _row_groups(index_path: Path) -> Iterator[list[Row]]:
    """Yield a split's rows in lists of about GROUP_BYTES, one for each Parquet row group.

    They are cut by size alone, so that the file does not depend on where shards end.
    """
    group: list[Row] = []
    size = 0
    for file, vocabulary in indexed_shards(index_path):
        shard = file.in_memory()
        for index in range(shard.header["rows"]):
            row = read_row(shard, vocabulary, index)
            row["metadata"] = json.dumps(row["metadata"])
            group.append(row)
            size += ROW_OVERHEAD + len(row["sequence"]) + len(row["metadata"])
            size += sum(value.nbytes for value in row.values() if isinstance(value, np.ndarray))
            if size >= GROUP_BYTES:
                yield group
                group, size = [], 0
    if group:
        yield group


def _table(rows: list[Row]) -> Any:
    return pa.table({key: _column(key, [row[key] for row in rows]) for key in rows[0]})


def _column(key: str, values: list[Any]) -> Any:
    """Convert one key's values to an Arrow column, in which arrays become nested lists."""
    if key == "metadata":  # as JSON, since its fields may differ from record to record
        return pa.array(values, pa.json_())
    if not isinstance(values[0], np.ndarray):
        return pa.array(values)
    flat: Array = np.concatenate([value.ravel() for value in values])
    column = pa.array(
        flat if flat.dtype.kind == "f" else flat.astype(INTEGER_TYPES.get(key, np.int16))
    )
    shapes = np.array([value.shape for value in values])
    for axis in reversed(range(shapes.shape[1])):  # nest from the inside out
        lengths = np.repeat(shapes[:, axis], shapes[:, :axis].prod(axis=1))
        column = pa.ListArray.from_arrays(pa.array(bounds_of(lengths), pa.int32()), column)
    return column

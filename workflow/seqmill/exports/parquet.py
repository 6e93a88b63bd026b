"""The `parquet` export: the rows of `open_output`, with a column for each key."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path
from seqmill.base.sorting import BatchKind
from seqmill.config.keys.exports import LONGEST_PARQUET_ROW
from seqmill.exports.order import in_order, numbered_shards
from seqmill.exports.row_columns import table_of
from seqmill.jobs.outputs import Export
from seqmill.store import indexes
from seqmill.store.token_shards import RowTable, Vocabulary, open_shard

VERSION = 2
GROUP_BYTES = 32 << 20  # of rows in memory, for one row group
ROW_OVERHEAD = 200  # bytes
BYTES_PER_TOKEN = 32  # in the columns that every output has
_OFFSETS_AS_DIFFERENCES = {"offsets.list.element.list.element": "DELTA_BINARY_PACKED"}
NO_ROWS = {
    "id": pa.string(),
    "input_ids": pa.list_(pa.int32()),
    "attention_mask": pa.list_(pa.int8()),
}
TABLES = BatchKind[Any](
    pa.Table.take,
    lambda tables: pa.concat_tables(tables).combine_chunks(),
    lambda table: table.nbytes,
)


def write(job: Export) -> None:
    """Write a split's rows, in the order of reading, as one Parquet file."""
    shards = indexes.read_index(job.index)["shards"]
    if (longest := max((s["longest_row"] for s in shards), default=0)) > LONGEST_PARQUET_ROW:
        raise SeqmillError(
            f"outputs.{job.output}: a row has {longest:,} tokens, and the limit for "
            f"`parquet` is {LONGEST_PARQUET_ROW:,}. Set `max_length` to cut records into rows."
        )
    schema = _schema(job.index).with_metadata({"seqmill_format_version": str(VERSION)})
    # Dictionaries and statistics of per-token values take longer than they are worth.
    scalars = [field.name for field in schema if not pa.types.is_list(field.type)]
    options: dict[str, Any] = {
        "use_dictionary": False,
        "write_statistics": [n for n in scalars if n != "sequence"],
    }
    options |= {"column_encoding": _OFFSETS_AS_DIFFERENCES, "write_batch_size": 1 << 16}
    with (
        atomic_path(job.path) as scratch,
        pq.ParquetWriter(scratch, schema, compression="zstd", **options) as file,
    ):
        for group in _row_groups(in_order(job, _tables(job.index, schema), TABLES)):
            file.write_table(group, len(group))


def _schema(index_path: Path) -> Any:
    """Give a schema that has every column of any of the split's datasets."""
    schemas = {}
    for shard in map(open_shard, indexes.shard_paths(index_path)):
        if shard.header["rows"] and (dataset := shard.header.get("dataset")) not in schemas:
            schemas[dataset] = table_of(shard.in_memory(), Vocabulary(shard), range(1)).schema
    if not schemas:
        return pa.schema(NO_ROWS)
    return pa.unify_schemas([*schemas.values()], promote_options="permissive")


def _tables(index_path: Path, schema: Any) -> Iterator[tuple[Array, Any]]:
    """Yield (row numbers, table) in pieces of bounded size. A missing column is all null."""
    for first, file, vocabulary in numbered_shards(index_path):
        shard = file.in_memory()
        rows = RowTable.of_matrix(shard.read("rows"))
        tokens = rows.stop_token - rows.first_token
        bytes_per_base = sum(shard.read(name)[:1].nbytes for name in shard.header.get("tracks", ()))
        bytes_per_base += 8 * shard.read("base_labels")[:1].size if "base_labels" in shard else 0
        sizes = ROW_OVERHEAD + BYTES_PER_TOKEN * tokens
        sizes += (1 + 4 * bytes_per_base) * (rows.end - rows.start)
        sizes += 8 * tokens**2 * ("residue_distances" in shard) + 8 * shard.header.get("classes", 0)
        sizes += 8 * shard.read("label")[:1].size if "label" in shard else 0
        if "targets" in shard:
            sizes += (
                4 * shard.read("targets")[:1].size * shard.ragged("targets").lengths[rows.record]
            )
        starts = np.unique((np.cumsum(sizes) - sizes) // (GROUP_BYTES // 4), return_index=True)[1]
        for start, stop in pairwise([*starts.tolist(), len(rows)]):
            table = table_of(shard, vocabulary, range(start, stop))
            columns = [
                table[name] if name in table.column_names else pa.nulls(len(table))
                for name in schema.names
            ]
            yield first + np.arange(start, stop), pa.table(columns, schema.names).cast(schema)


def _row_groups(tables: Iterable[Any]) -> Iterator[Any]:
    """Regroup the rows into tables of GROUP_BYTES, so the file does not depend on the shards."""
    held, filled = list[Any](), 0
    for table in tables:
        ends, start = filled + np.cumsum(_row_sizes(table)), 0
        while (stop := int(np.searchsorted(ends, GROUP_BYTES)) + 1) <= len(table):
            yield TABLES.join([*held, table[start:stop]])
            held, start, ends = [], stop, ends - ends[stop - 1]
        held += [table[start:]] * (start < len(table))
        filled = int(ends[-1])
    if held:
        yield TABLES.join(held)


def _row_sizes(table: Any) -> Array:
    """Estimate the bytes that each row of a table takes in memory."""
    sizes = np.full(len(table), ROW_OVERHEAD)
    for column in table.columns:
        if pa.types.is_string(column.type):
            sizes += pc.binary_length(column).fill_null(0).to_numpy()
        elif pa.types.is_list(column.type):
            values, edges = column.chunk(0), np.arange(len(table) + 1)
            while pa.types.is_list(values.type):
                values, edges = values.values, values.offsets.to_numpy()[edges]
            sizes += values.type.byte_width * np.diff(edges).astype(np.int64)
    return sizes

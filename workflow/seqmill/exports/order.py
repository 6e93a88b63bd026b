"""Puts a split's rows in the order that exports write them, the same as `open_output`'s."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from seqmill.base.arrays import Array, Ragged
from seqmill.base.sorting import COLUMNS, Batch, BatchKind, in_key_order
from seqmill.jobs.outputs import Export
from seqmill.store import indexes
from seqmill.store.array_file import ArrayFile
from seqmill.store.token_shards import Vocabulary, indexed_shards, row_order


def numbered_shards(index_path: Path) -> Iterator[tuple[int, ArrayFile, Vocabulary]]:
    """Yield each shard with the number of its first row in the split."""
    first = 0
    for shard, vocabulary in indexed_shards(index_path):
        yield first, shard, vocabulary
        first += shard.header["rows"]


def in_order(
    job: Export, batches: Iterable[tuple[Array, Batch]], kind: BatchKind[Batch]
) -> Iterator[Batch]:
    """Shuffle the items if the output asks for it. Each batch comes with its row numbers."""
    index = indexes.read_index(job.index)
    if not (order := row_order(index)):
        return (batch for _, batch in batches)
    keyed = ((order.positions_of(rows), batch) for rows, batch in batches)
    rows = range(sum(shard["rows"] for shard in index["shards"]))
    return in_key_order(keyed, rows, kind, Path(job.paths.scratch()))


def items_in_order(job: Export, batches: Iterable[tuple[Array, Ragged]]) -> Iterator[Ragged]:
    columns = ((rows, {"items": items}) for rows, items in batches)
    return (batch["items"] for batch in in_order(job, columns, COLUMNS))

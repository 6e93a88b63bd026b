"""Sorting more items than fit in memory, by distributing them to files by key range."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, pairwise
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.ledger import note_scratch

HELD_BYTES = 16 << 20
FILES = 128

Batch = TypeVar("Batch")
Keyed = tuple[Array, Batch]  # a key for each of the batch's items
Columns = dict[str, Ragged]  # all with the same number of items


class BatchKind(NamedTuple, Generic[Batch]):
    """How to index, concatenate and measure one type of batch."""

    take: Callable[[Batch, Array], Batch]
    join: Callable[[Sequence[Batch]], Batch]
    size: Callable[[Batch], int]  # in bytes


COLUMNS = BatchKind[Columns](
    lambda batch, indexes: {name: column.take(indexes) for name, column in batch.items()},
    lambda batches: {name: Ragged.join([part[name] for part in batches]) for name in batches[0]},
    lambda batch: sum(column.values.nbytes + column.bounds.nbytes for column in batch.values()),
)


def in_key_order(
    batches: Iterable[Keyed[Batch]], keys: range, kind: BatchKind[Batch], scratch: Path
) -> Iterator[Batch]:
    """Yield the items in batches, sorted by their keys, which must be distinct and in `keys`."""
    loads = _loads(batches, kind)
    first, second = next(loads, None), next(loads, None)
    if first is None:
        return
    if second is None:
        yield kind.take(first[1], np.argsort(first[0]))
        return
    edges = [keys.start + len(keys) * number // FILES for number in range(FILES + 1)]
    loads, first, second = chain([first, second], loads), None, None
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".sorting-", dir=scratch) as folder:
        note_scratch(scratch / Path(folder).name)
        paths = [Path(folder, str(number)) for number in range(FILES)]
        _deal(loads, edges, kind, paths)
        for path, (start, stop) in zip(paths, pairwise(edges), strict=True):
            yield from in_key_order(_read(path), range(start, stop), kind, scratch)
            path.unlink()


def _loads(batches: Iterable[Keyed[Batch]], kind: BatchKind[Batch]) -> Iterator[Keyed[Batch]]:
    """Join small batches into ones of HELD_BYTES or more."""
    held: list[Keyed[Batch]] = []
    size = 0
    for batch in chain((keyed for keyed in batches if len(keyed[0])), [None]):
        if batch:
            held.append(batch)
            size += kind.size(batch[1])
        if held and (size >= HELD_BYTES or not batch):
            keys, parts = zip(*held, strict=True)
            held, size = [], 0
            yield np.concatenate(keys), parts[0] if len(parts) == 1 else kind.join(parts)


def _deal(
    loads: Iterable[Keyed[Batch]], edges: list[int], kind: BatchKind[Batch], paths: list[Path]
) -> None:
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for keys, batch in loads:
            order = np.argsort(keys)
            for file, indexes in zip(
                files, np.split(order, np.searchsorted(keys[order], edges[1:-1])), strict=True
            ):
                if len(indexes):
                    pickle.dump(
                        (keys[indexes], kind.take(batch, indexes)), file, pickle.HIGHEST_PROTOCOL
                    )


def _read(path: Path) -> Iterator[Keyed[Batch]]:
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)

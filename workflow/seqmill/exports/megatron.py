"""The `megatron` export: an indexed dataset, with one sequence for each document."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.files import atomic_path
from seqmill.config.registry import Settings
from seqmill.data import indexes
from seqmill.data.token_shards import indexed_shards
from seqmill.exports.documents import has_rows, write_ids

MAGIC = b"MMIDIDX\0\0"
LAYOUT_VERSION = 1
WIDE_FROM = 65_500  # the vocabulary size at which Megatron's own tools go to 32 bits
TYPE_CODES = {"uint16": 8, "int32": 4}


def write(index_path: Path, path: Path, settings: Settings) -> None:
    index = indexes.read_index(index_path)
    eos_id = index["roles"].get("eos")
    dtype = np.dtype("<u2" if index["vocab_size"] < WIDE_FROM else "<i4")

    def lengths() -> Iterator[Array]:
        """Yield the documents' lengths in tokens, shard by shard.

        They are read anew for each section of the `.idx` file, so that none is held whole.
        """
        for shard, _ in indexed_shards(index_path):
            bounds = shard.read("input_ids_bounds").astype(np.int64)
            yield np.diff(bounds)[has_rows(shard)] + (eos_id is not None)

    with atomic_path(path) as ids, atomic_path(path.with_suffix(".idx")) as scratch:
        write_ids(index_path, ids, dtype, eos_id)
        counts = list(map(len, lengths()))
        total = sum(counts)
        with scratch.open("wb") as file:
            file.write(
                MAGIC
                + struct.pack("<QBQQ", LAYOUT_VERSION, TYPE_CODES[dtype.name], total, total + 1)
            )
            file.writelines(part.astype("<i4").data for part in lengths())
            position = 0
            for part in lengths():
                pointers = position + bounds_of(part) * dtype.itemsize
                file.write(pointers[:-1].astype("<i8").data)
                position = pointers[-1]
            for start, stop in zip(
                bounds_of(np.array(counts)), [*np.cumsum(counts), total + 1], strict=True
            ):
                file.write(np.arange(start, stop, dtype="<i8").data)

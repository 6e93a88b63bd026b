"""The `megatron` export: an indexed dataset, with one sequence for each document."""

import os
import struct
from collections.abc import Iterator

import numpy as np

from seqmill.base.arrays import bounds_of
from seqmill.base.files import atomic_path
from seqmill.exports.documents import documents
from seqmill.jobs.outputs import Export
from seqmill.store import indexes
from seqmill.store.receipts import write_and_note

MAGIC = b"MMIDIDX\0\0"
HEADER = struct.Struct("<9sQBQQ")
LAYOUT_VERSION = 1
BLOCK = 1 << 16  # documents
WIDE_FROM = 65_500  # the vocabulary size at which Megatron's own tools go to 32 bits
TYPE_CODES = {"uint16": 8, "int32": 4}


def write(job: Export) -> None:
    is_wide = indexes.read_index(job.index)["vocab_size"] >= WIDE_FROM
    dtype = np.dtype("<i4" if is_wide else "<u2")
    with (
        atomic_path(job.path) as ids,
        atomic_path(job.path.with_suffix(".idx")) as scratch,
        scratch.open("w+b") as index,
    ):
        index.seek(HEADER.size)

        def with_lengths_written() -> Iterator[memoryview]:
            for batch in documents(job, dtype):
                index.write(batch.lengths.astype("<i4").data)
                yield batch.values.data

        write_and_note(ids, with_lengths_written())
        total = (index.tell() - HEADER.size) // 4

        position = 0
        for start in range(0, total, BLOCK):  # the lengths are read back, so that none are held
            index.seek(HEADER.size + 4 * start)
            lengths = np.frombuffer(index.read(4 * min(BLOCK, total - start)), "<i4")
            pointers = position + bounds_of(lengths) * dtype.itemsize
            index.seek(0, os.SEEK_END)
            index.write(pointers[:-1].astype("<i8").data)
            position = pointers[-1]
        for start in range(0, total + 1, BLOCK):
            index.write(np.arange(start, min(start + BLOCK, total + 1), dtype="<i8").data)
        index.seek(0)
        index.write(HEADER.pack(MAGIC, LAYOUT_VERSION, TYPE_CODES[dtype.name], total, total + 1))

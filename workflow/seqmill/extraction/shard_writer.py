"""Gathering one split's records into shards."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import bounds_of
from seqmill.base.files import atomic_path
from seqmill.store.receipts import note_checksum
from seqmill.store.records import Records, shard_entry, write_records

# Millions of tiny records, or long metadata, would take far more memory than their symbols.
RECORD_OVERHEAD = 100  # bytes of bounds and rows
LEAST_OVERHEAD_ALLOWED = 128_000_000  # bytes per shard


class ShardWriter:
    """Buffers one split's records, and writes a shard each time they reach `shard_size` symbols.

    Shards get their final file names only when `pending` closes without an error.
    """

    def __init__(
        self,
        folder: Path,
        part: str,
        alphabet: str,
        shard_size: int,
        pending: ExitStack,
        has_pairs: bool = False,
    ) -> None:
        self.shards: list[dict[str, Any]] = []
        self._folder = folder
        self._part = part
        self._alphabet = alphabet
        self._capacity = (shard_size, max(4 * shard_size, LEAST_OVERHEAD_ALLOWED))
        self._pending, self._has_pairs = pending, has_pairs
        # A shard is written while the next is read.
        self._writer = pending.enter_context(ThreadPoolExecutor(1))
        self._written: Future[None] | None = None
        self._batches: list[Records] = []
        self._room = np.array(self._capacity)  # for symbols, and for overhead

    def add(self, records: Records) -> None:
        """Buffer the records, and write each shard that they fill.

        A shard ends with the record that fills it, however the batches were cut.
        """
        overhead = records.names.bounds + RECORD_OVERHEAD * np.arange(len(records) + 1)
        overhead += 0 if records.metadata is None else records.metadata.bounds
        if records.label_text is not None:  # the overhead of a record covers a short label
            overhead += bounds_of(np.maximum(records.label_text.lengths - RECORD_OVERHEAD, 0))
        if records.chrom_length is not None:  # a genome may have hundreds of tracks or classes
            width = sum(records.tracks[name].values[:1].nbytes for name in records.extra_tracks)
            overhead += records.sequence.bounds * width
            if records.targets is not None:
                overhead += records.targets.bounds * records.targets.values[:1].nbytes
            if records.label is not None:
                overhead += np.arange(len(records) + 1) * records.label[:1].nbytes
        sizes = np.stack((records.sequence.bounds, overhead))
        start = 0
        while start < len(records):
            full = sizes[:, start] + self._room
            stop = min(len(records), *map(int, map(np.searchsorted, sizes, full)))
            stop += stop % 2 * self._has_pairs
            self._batches.append(records.part(start, stop))
            self._room -= sizes[:, stop] - sizes[:, start]
            if self._room.min() <= 0:
                self.flush()
            start = stop

    def flush(self) -> None:
        """Write the buffered records, if any, as a shard, and list it in `shards`."""
        if not self._batches:
            return
        records = Records.join(self._batches)
        self._batches, self._room = [], np.array(self._capacity)
        name = f"{self._part}-{len(self.shards):05d}.h5"
        scratch = self._pending.enter_context(atomic_path(self._folder / name))
        self._wait()
        self._written = self._writer.submit(self._write, records, scratch)
        self._pending.callback(self._wait)  # before the shard is renamed or deleted
        self.shards.append(shard_entry(name, records))

    def _write(self, records: Records, scratch: Path) -> None:
        write_records(scratch, records, self._alphabet)
        note_checksum(scratch)

    def _wait(self) -> None:
        """Wait until the last shard is written, and raise any error from writing it."""
        written, self._written = self._written, None
        if written:
            written.result()

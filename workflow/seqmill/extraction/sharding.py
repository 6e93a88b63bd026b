"""Gathering one split's records into shards."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.files import replacing
from seqmill.records import Records, write_records


class ShardWriter:
    """Shards get their names only when `pending` closes without an error."""

    def __init__(
        self, folder: Path, part: str, alphabet: str, shard_size: int, pending: ExitStack
    ) -> None:
        self.shards: list[dict[str, Any]] = []
        self._folder = folder
        self._part = part
        self._alphabet = alphabet
        self._shard_size = shard_size
        self._pending = pending
        self._batches: list[Records] = []
        self._symbols = 0

    def add(self, records: Records) -> None:
        """A shard ends with the record that fills it, however the batches were cut."""
        bounds = records.sequence.bounds
        start = 0
        while start < len(records):
            full = bounds[start] + self._shard_size - self._symbols
            stop = min(int(np.searchsorted(bounds, full)), len(records))
            self._batches.append(records.part(start, stop))
            self._symbols += int(bounds[stop] - bounds[start])
            if self._symbols >= self._shard_size:
                self.flush()
            start = stop

    def flush(self) -> None:
        if not self._batches:
            return
        records = Records.join(self._batches)
        self._batches, self._symbols = [], 0
        name = f"{self._part}-{len(self.shards):05d}.h5"
        scratch = self._pending.enter_context(replacing(self._folder / name))
        write_records(scratch, records, self._alphabet)
        self.shards.append(
            {
                "file": name,
                "records": len(records),
                "symbols": len(records.sequence.values),
                "training_symbols": int(np.diff(records.core).sum()),
            }
        )

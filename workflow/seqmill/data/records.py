"""A batch of records, and the shard that stores one."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.array_file import ArrayFile, ragged_arrays, write_arrays
from seqmill.base.arrays import Array, Ragged, downcast

FORMAT = "seqmill records"
VERSION = 1


@dataclass(frozen=True)
class Records:
    """A batch of records, stored by column: every field has one item for each record."""

    names: Ragged  # UTF-8
    sequence: Ragged
    # (n, 2): the part of each record that is its own, as against context that its neighbours
    # hold too. Tokenizers train on this part.
    core: Array
    base_labels: Ragged | None = None  # as long as `sequence`
    label: Array | None = None
    label_classes: Ragged | None = None  # in place of a `label` of zeros and ones: the ones
    label_text: Ragged | None = None  # a table's cells, until encoding gives them their values
    metadata: Ragged | None = None  # JSON objects
    pickle_keys: Ragged | None = None  # the `repr` of a key that is no string; else empty

    @classmethod
    def whole(cls, names: Ragged, sequence: Ragged, **others: Any) -> "Records":
        """Build records that have no context, so that each one's core is its whole sequence."""
        lengths = sequence.lengths
        return cls(names, sequence, np.column_stack((np.zeros_like(lengths), lengths)), **others)

    @classmethod
    def join(cls, batches: Sequence["Records"]) -> "Records":
        if len(batches) == 1:
            return batches[0]
        joined: dict[str, Any] = {}
        if any(batch.metadata is not None for batch in batches):
            batches = [batch.with_metadata() for batch in batches]
        for name, first in batches[0].columns().items():
            parts = [getattr(batch, name) for batch in batches]
            joined[name] = Ragged.join(parts) if isinstance(first, Ragged) else np.concat(parts)
        return cls(**joined)

    def __len__(self) -> int:
        return len(self.names)

    def columns(self) -> dict[str, Any]:
        """Return the fields that are not None, by name."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def with_metadata(self) -> "Records":
        """Return the records with `{}` as each one's metadata, if they have none."""
        if self.metadata is not None:
            return self
        return replace(self, metadata=Ragged.of_bytes([b"{}"] * len(self)))

    def select(self, wanted: Array) -> "Records":
        """Return the records for which the boolean mask `wanted` is true."""
        if wanted.all():
            return self
        chosen: dict[str, Any] = {
            name: column.select(wanted) if isinstance(column, Ragged) else column[wanted]
            for name, column in self.columns().items()
        }
        return Records(**chosen)

    def part(self, start: int, stop: int) -> "Records":
        """Return records `start` up to `stop`, as a slice of a list would."""
        chosen: dict[str, Any] = {
            name: column.part(start, stop) if isinstance(column, Ragged) else column[start:stop]
            for name, column in self.columns().items()
        }
        return Records(**chosen)

    def within(self, spans: Array) -> "Records":
        """Trim record i to `spans[i]`, a (start, end), along with its base labels and core."""
        return replace(
            self,
            sequence=self.sequence.within(spans),
            core=np.clip(self.core, spans[:, :1], spans[:, 1:]) - spans[:, :1],
            base_labels=None if self.base_labels is None else self.base_labels.within(spans),
        )

    @property
    def core_spans(self) -> Array:
        """The start and end of each record's core in `sequence.values`, as an (n, 2) array."""
        spans: Array = self.core + self.sequence.bounds[:-1, None]
        return spans


def write_records(path: Path, records: Records, alphabet: str) -> None:
    arrays: dict[str, Array] = {}
    for name, column in records.columns().items():
        arrays |= ragged_arrays(name, column) if isinstance(column, Ragged) else {name: column}
    arrays["core"] = downcast(records.core)
    write_arrays(path, {"format": FORMAT, "format_version": VERSION, "alphabet": alphabet}, arrays)


def read_records(path: Path) -> Records:
    shard = ArrayFile(path, FORMAT, VERSION)
    columns: dict[str, Any] = {
        name: shard.ragged(name) if f"{name}_bounds" in shard else shard.optional(name)
        for name in (field.name for field in fields(Records))
    }
    columns["core"] = columns["core"].astype(np.int64)
    return Records(**columns)


def read_sequence(path: Path) -> Array:
    """Read only a shard's `sequence.values`: the bytes of all its records, end to end."""
    return ArrayFile(path, FORMAT, VERSION).read("sequence")


def read_names(path: Path) -> Ragged:
    return ArrayFile(path, FORMAT, VERSION).ragged("names")


def read_core_spans(path: Path) -> Array:
    """Read a shard's `Records.core_spans`, without reading its sequences."""
    shard = ArrayFile(path, FORMAT, VERSION)
    starts = shard.read("sequence_bounds")[:-1, None].astype(np.int64)
    return starts + shard.read("core").astype(np.int64)

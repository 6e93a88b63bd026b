"""A batch of records, and the shard that stores one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of, downcast
from seqmill.store.array_file import ArrayFile, ragged_arrays, write_arrays

FORMAT = "seqmill records"
VERSION = 3

# A track is named by its key in a row: BASE, then a name.
BASE = "base_"
LABELS = "base_labels"
SOFT_MASK = "base_soft_mask"
_POSITIONS = ("core", "coordinates", "chrom_length", "core_coordinates", "variant", "split_group")


@dataclass(frozen=True)
class Records:
    """A batch of records, stored by column: every field has one item for each record."""

    names: Ragged  # UTF-8
    sequence: Ragged
    # (n, 2): the start and end of each record without the context that it shares with its
    # neighbours. Tokenizers train on this part.
    core: Array
    # Each has a value for each byte of `sequence`. LABELS may have a row of zeros and ones instead.
    tracks: dict[str, Ragged] = field(default_factory=dict)
    label: Array | None = None
    label_classes: Ragged | None = None  # a multi-hot `label`, as the indexes of its ones
    label_text: Ragged | None = None  # a table's cells, until encoding gives them their values
    metadata: Ragged | None = None  # JSON objects
    pickle_keys: Ragged | None = None  # the `repr` of a key that is no string; else empty
    chrom: Ragged | None = None  # the FASTA record that each was cut from
    # (n, 3): the start and end in `chrom`, 0-based and half-open, and the strand as 1 or -1.
    coordinates: Array | None = None
    chrom_length: Array | None = None  # where `coordinates` may pass the chromosome's ends
    core_coordinates: Array | None = None  # (n, 2): the start and end without flanks or padding
    blocks: Ragged | None = None  # of a spliced record: (start, end) pairs, from left to right
    variant: Array | None = None  # the index of an allele's first base
    targets: Ragged | None = None  # (bins, tracks), for the bases without flanks
    split_group: Array | None = None  # the number of its group among `split.groups`

    @classmethod
    def whole(cls, names: Ragged, sequence: Ragged, **others: Any) -> "Records":
        """Build records that have no context, so that each one's core is its whole sequence."""
        lengths = sequence.lengths
        return cls(names, sequence, np.column_stack((np.zeros_like(lengths), lengths)), **others)

    @classmethod
    def join(cls, batches: Sequence["Records"]) -> "Records":
        if len(batches) == 1:
            return batches[0]
        if any(batch.metadata is not None for batch in batches):
            batches = [batch.with_metadata() for batch in batches]
        joined, batch_columns = {}, [batch.columns() for batch in batches]
        for name, first in batch_columns[0].items():
            parts = [columns[name] for columns in batch_columns]
            joined[name] = Ragged.join(parts) if isinstance(first, Ragged) else np.concat(parts)
        return cls.of_columns(joined)

    @classmethod
    def of_columns(cls, columns: dict[str, Any]) -> "Records":
        """The inverse of `columns`."""
        tracks = {name: column for name, column in columns.items() if name.startswith(BASE)}
        return cls(tracks=tracks, **{k: v for k, v in columns.items() if k not in tracks})

    def __len__(self) -> int:
        return len(self.names)

    def columns(self) -> dict[str, Any]:
        """Return the tracks, and the other fields that are not None, by name."""
        values: dict[str, Any] = {}
        for name in (attribute.name for attribute in fields(self)):
            values |= self.tracks if name == "tracks" else {name: getattr(self, name)}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def base_labels(self) -> Ragged | None:
        return self.tracks.get(LABELS)

    @property
    def extra_tracks(self) -> list[str]:
        """The names of the tracks other than the one with one class per base."""
        return [k for k, track in self.tracks.items() if k != LABELS or track.values.ndim > 1]

    def with_metadata(self) -> "Records":
        """Return the records with `{}` as each one's metadata, if they have none."""
        if self.metadata is not None:
            return self
        return replace(self, metadata=Ragged.of_bytes([b"{}"] * len(self)))

    def select(self, wanted: Array) -> "Records":
        """Return the records for which the boolean mask `wanted` is true."""
        if wanted.all():
            return self
        return self._cut(lambda ragged: ragged.select(wanted), wanted)

    def part(self, start: int, stop: int) -> "Records":
        """Return records `start` up to `stop`, as a slice of a list would."""
        return self._cut(lambda ragged: ragged.part(start, stop), slice(start, stop))

    def _cut(self, cut_ragged: Callable[[Ragged], Ragged], index: Array | slice) -> "Records":
        return self.of_columns(
            {
                name: cut_ragged(column) if isinstance(column, Ragged) else column[index]
                for name, column in self.columns().items()
            }
        )

    def within(self, spans: Array) -> "Records":
        """Trim record i to `spans[i]`, a (start, end), with its tracks, core and coordinates."""
        placed, blocks = self.coordinates, self.blocks
        if placed is not None and blocks is not None:
            pieces = list(
                map(blocks_within, map(blocks.__getitem__, range(len(self))), placed[:, 2], spans)
            )
            blocks = Ragged.of_lengths(np.concatenate(pieces), map(len, pieces))
            placed = np.column_stack((spans_of(blocks), placed[:, 2]))
        elif placed is not None:
            placed = coordinates_within(placed, spans)
        return replace(
            self,
            sequence=self.sequence.within(spans),
            core=np.clip(self.core, spans[:, :1], spans[:, 1:]) - spans[:, :1],
            tracks={name: track.within(spans) for name, track in self.tracks.items()},
            coordinates=placed,
            blocks=blocks,
            variant=None if self.variant is None else self.variant - spans[:, 0],
        )

    @property
    def core_spans(self) -> Array:
        """The start and end of each record's core in `sequence.values`, as an (n, 2) array."""
        spans: Array = self.core + self.sequence.bounds[:-1, None]
        return spans


def coordinates_within(coordinates: Array, spans: Array) -> Array:
    """Give the coordinates of a part of each record. `spans` count from the record's 5' end.

    The first 10 bases of (100, 200, -1) lie at (190, 200, -1).
    """
    start, end, strand = coordinates.astype(np.int64).T[:, :, None]
    return np.hstack((np.where(strand > 0, start + spans, end - spans[:, ::-1]), strand))


def blocks_within(blocks: Array, strand: int, span: Sequence[int] | Array) -> Array:
    """Give the blocks of a part of a spliced record. `span` counts from the record's 5' end."""
    starts, ends = blocks.astype(np.int64).T
    edges = bounds_of(ends - starts)
    low, high = span if strand > 0 else (edges[-1] - span[1], edges[-1] - span[0])
    cut = np.clip([low, high], edges[:-1, None], edges[1:, None]) + (starts - edges[:-1])[:, None]
    kept: Array = cut[cut[:, 1] > cut[:, 0]]
    return kept


def spans_of(blocks: Ragged) -> Array:
    """Give the start of each record's first block and the end of its last, as an (n, 2) array."""
    return np.column_stack(
        (blocks.values[blocks.bounds[:-1], 0], blocks.values[blocks.bounds[1:] - 1, 1])
    )


def stored_arrays(columns: dict[str, Any]) -> dict[str, Array]:
    """Give the arrays that a shard stores for these `Records.columns`."""
    arrays: dict[str, Array] = {}
    for name, column in columns.items():
        arrays |= ragged_arrays(name, column) if isinstance(column, Ragged) else {name: column}
    return arrays | {name: downcast(arrays[name]) for name in _POSITIONS if name in arrays}


def write_records(path: Path, records: Records, alphabet: str) -> None:
    header = {"format": FORMAT, "format_version": VERSION, "alphabet": alphabet}
    write_arrays(path, header, stored_arrays(records.columns()))


def read_records(path: Path) -> Records:
    shard = ArrayFile(path, FORMAT, VERSION)
    known = {attribute.name for attribute in fields(Records)}
    columns: dict[str, Any] = {
        name: shard.ragged(name) if f"{name}_bounds" in shard else shard.read(name)
        for name in shard.arrays
        if name in known or (name.startswith(BASE) and f"{name}_bounds" in shard)
    }
    columns |= {name: columns[name].astype(np.int64) for name in _POSITIONS if name in columns}
    return Records.of_columns(columns)


def sequence_reader(path: Path) -> Callable[[int, int], Array]:
    """Give a function that reads a shard's `sequence.values` from a start to a stop."""
    return partial(ArrayFile(path, FORMAT, VERSION).read, "sequence")


def read_column(path: Path, name: str) -> Ragged:
    """Read only one of a shard's ragged columns, such as `names`."""
    return ArrayFile(path, FORMAT, VERSION).ragged(name)


def read_lengths(path: Path) -> Array:
    return np.diff(ArrayFile(path, FORMAT, VERSION).read("sequence_bounds").astype(np.int64))


def read_core_spans(path: Path) -> Array:
    """Read a shard's `Records.core_spans`, without reading its sequences."""
    shard = ArrayFile(path, FORMAT, VERSION)
    starts = shard.read("sequence_bounds")[:-1, None].astype(np.int64)
    return starts + shard.read("core").astype(np.int64)


def shard_entry(name: str, records: Records) -> dict[str, Any]:
    """Return a shard's entry in the index: its file name and its counts."""
    return {
        "file": name,
        "records": len(records),
        "symbols": len(records.sequence.values),
        "training_symbols": int(np.diff(records.core).sum()),
    }

"""The keys that records are grouped by, and the files of each key's count and split."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.split import TRAIN
from seqmill.sources.base import Batch
from seqmill.splits.sequence_digests import NO_DIGEST, sequence_digests
from seqmill.store.array_file import ArrayFile, ragged_arrays, write_arrays

COUNTS_FORMAT, SPLITS_FORMAT, VERSION = "seqmill group counts", "seqmill group splits", 1
OTHER_NAME = "\0"  # in a key, between a region's name and its chromosome's
_COLUMNS = {"records": "i8", "is_stated": "?", "loci": "S1", "sequences": "S1"}  # of `KeyCounts`


def digests(texts: Iterable[str]) -> Array:
    """Hash each text to 16 bytes, which NumPy can sort and search."""
    hashes = (hashlib.blake2b(text.encode(errors="replace"), digest_size=16) for text in texts)
    return np.fromiter((hashed.digest() for hashed in hashes), "S16")


def keys_of(batch: Batch) -> list[str]:
    """Return each record's key: its cell in the group column, or else its name."""
    if batch.groups is not None:
        return batch.groups
    if not (windows := batch.windows):
        return batch.records.names.to_strings()
    if windows.regions is None:
        return windows.names
    return list(map(OTHER_NAME.join, zip(windows.regions, windows.names, strict=True)))


@dataclass(frozen=True)
class KeyCounts:
    """Record counts by key, as parallel arrays. One key may have several entries."""

    keys: Ragged
    records: Array
    is_stated: Array  # whether the input itself has put these records outside `train`
    loci: Array  # equal for a genome's regions that overlap; empty bytes for other records
    sequences: Array  # their `sequence_digests`; empty bytes for windows

    @classmethod
    def of_batch(
        cls, batch: Batch, kept: Array, file_name: str, dataset: DatasetKeys
    ) -> "KeyCounts":
        count, windows = len(batch.records), batch.windows
        loci, sequences = [""] * count, [NO_DIGEST] * count
        if windows and windows.regions and windows.digests:
            places = zip(windows.names, windows.digests, strict=True)
            loci = [f"{file_name} {chrom} {digest.hex()}" for chrom, digest in places]
        if not dataset.window:  # one repeat would join whole chromosomes
            sequences = sequence_digests(batch.records.sequence, dataset.alphabet).tolist()
        stated = (split not in (None, TRAIN) for split in batch.splits or [TRAIN] * count)
        every = zip(keys_of(batch), stated, loci, sequences, strict=True)
        entries = Counter(compress(every, kept.tolist()))
        return cls(
            Ragged.of_bytes([entry[0].encode(errors="replace") for entry in entries]),
            np.fromiter(entries.values(), np.int64),
            np.array([entry[1] for entry in entries], bool),
            digests(entry[2] for entry in entries) if any(loci) else np.zeros(len(entries), "S1"),
            np.array([entry[3] for entry in entries], "S"),
        )

    @classmethod
    def join(cls, parts: list["KeyCounts"]) -> "KeyCounts":
        nothing = (np.zeros(0, dtype) for dtype in _COLUMNS.values())
        parts = parts or [cls(Ragged.of_bytes([]), *nothing)]
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS)
        return cls(Ragged.join([part.keys for part in parts]), *arrays)

    def write(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in _COLUMNS}
        header = {"format": COUNTS_FORMAT, "format_version": VERSION}
        write_arrays(path, header, ragged_arrays("keys", self.keys) | arrays)

    @classmethod
    def read(cls, path: Path) -> "KeyCounts":
        file = ArrayFile(path, COUNTS_FORMAT, VERSION)
        return cls(file.ragged("keys"), *map(file.read, _COLUMNS))


@dataclass(frozen=True)
class KeySplits:
    """The split that each key was assigned to."""

    names: list[str]  # of the splits
    keys: Array  # their `digests`, sorted
    splits: Array  # for each key, an index of `names`

    def masks(self, batch: Batch) -> dict[str, Array]:
        """Return a mask of each split's records.

        A record that was not counted gets an arbitrary split, but is left out anyway.
        """
        rows = np.searchsorted(self.keys, digests(keys_of(batch)))
        found = self.splits.take(rows, mode="clip") if len(self.keys) else rows
        return {name: found == number for number, name in enumerate(self.names)}

    def write(self, path: Path) -> None:
        header = {"format": SPLITS_FORMAT, "format_version": VERSION, "names": self.names}
        write_arrays(path, header, {"keys": self.keys, "splits": self.splits})

    @classmethod
    def read(cls, path: Path) -> "KeySplits":
        file = ArrayFile(path, SPLITS_FORMAT, VERSION)
        return cls(file.header["names"], file.read("keys"), file.read("splits"))

"""Records' keys, the files that count them, and the file that gives each its split."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqmill.base.array_file import ArrayFile, ragged_arrays, write_arrays
from seqmill.base.arrays import Array, Ragged
from seqmill.config.datasets import TRAIN
from seqmill.sources.base import Batch

COUNTS_FORMAT, SPLITS_FORMAT, VERSION = "seqmill group counts", "seqmill group splits", 1
OTHER_NAME = "\0"  # in a key, between a region's name and its chromosome's


def digests(texts: Iterable[str]) -> Array:
    """Give 16 bytes for each text, which NumPy can sort and search."""
    hashes = (hashlib.blake2b(text.encode(errors="replace"), digest_size=16) for text in texts)
    return np.fromiter((own.digest() for own in hashes), "S16")


def keys_of(batch: Batch) -> list[str]:
    if batch.groups is not None:
        return batch.groups
    if not (windows := batch.windows):
        return batch.records.names.to_strings()
    if windows.regions is None:
        return windows.names
    return list(map(OTHER_NAME.join, zip(windows.regions, windows.names, strict=True)))


@dataclass(frozen=True)
class KeyCounts:
    """Each field has an item for each entry. One key may have several entries."""

    keys: Ragged
    records: Array
    is_stated: Array  # whether the input itself has put these records outside `train`
    loci: Array  # equal for a genome's regions that overlap; empty bytes for other records

    @classmethod
    def of_batch(cls, batch: Batch, kept: Array, file_name: str) -> "KeyCounts":
        count, windows = len(batch.records), batch.windows
        loci = [""] * count
        if windows and windows.regions and windows.digests:
            places = zip(windows.names, windows.digests, strict=True)
            loci = [f"{file_name} {chrom} {digest.hex()}" for chrom, digest in places]
        stated = (split not in (None, TRAIN) for split in batch.splits or [TRAIN] * count)
        every = zip(keys_of(batch), stated, loci, strict=True)
        entries = Counter(entry for entry, own in zip(every, kept.tolist(), strict=True) if own)
        return cls(
            Ragged.of_bytes([key.encode(errors="replace") for key, _, _ in entries]),
            np.fromiter(entries.values(), np.int64),
            np.array([is_stated for _, is_stated, _ in entries], bool),
            digests(locus for _, _, locus in entries)
            if any(loci)
            else np.zeros(len(entries), "S1"),
        )

    @classmethod
    def join(cls, parts: list["KeyCounts"]) -> "KeyCounts":
        empty = cls(
            Ragged.of_bytes([]), np.zeros(0, np.int64), np.zeros(0, bool), np.zeros(0, "S1")
        )
        parts = parts or [empty]
        arrays = zip(*((own.records, own.is_stated, own.loci) for own in parts), strict=True)
        return cls(Ragged.join([own.keys for own in parts]), *map(np.concatenate, arrays))

    def write(self, path: Path) -> None:
        arrays = {"records": self.records, "is_stated": self.is_stated, "loci": self.loci}
        header = {"format": COUNTS_FORMAT, "format_version": VERSION}
        write_arrays(path, header, ragged_arrays("keys", self.keys) | arrays)

    @classmethod
    def read(cls, path: Path) -> "KeyCounts":
        file = ArrayFile(path, COUNTS_FORMAT, VERSION)
        return cls(file.ragged("keys"), *map(file.read, ("records", "is_stated", "loci")))


@dataclass(frozen=True)
class KeySplits:
    names: list[str]  # of the splits
    keys: Array  # their `digests`, sorted
    splits: Array  # for each key, an index of `names`

    def masks(self, batch: Batch) -> dict[str, Array]:
        """Mark each split's records. Those that were not counted are left out anyway."""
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

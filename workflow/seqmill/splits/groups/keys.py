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
from seqmill.splits.mmseqs import name_of
from seqmill.splits.sequence_digests import NO_DIGEST, sequence_digests
from seqmill.store.array_file import ArrayFile, ragged_arrays, write_arrays

COUNTS_FORMAT, SPLITS_FORMAT, VERSION = "seqmill group counts", "seqmill group splits", 1
OTHER_NAME = "\0"  # in a key, between a region's name and its chromosome's
ACROSS = "(across)"  # in place of a split, for a pair whose partners' groups are in two
_COLUMNS = {"records": "i8", "is_stated": "?", "loci": "S1", "sequences": "S1", "pairs": "S1"}


def digests(texts: Iterable[str]) -> Array:
    """Hash each text to 16 bytes, which NumPy can sort and search."""
    hashes = (hashlib.blake2b(text.encode(errors="replace"), digest_size=16) for text in texts)
    return np.fromiter((hashed.digest() for hashed in hashes), "S16")


def groups_partners(dataset: DatasetKeys) -> bool:
    """Tell whether each sequence of a pair has a group of its own."""
    return dataset.has_pairs and bool(dataset.split.identity or dataset.split.group_columns[1:])


def keys_of(batch: Batch, dataset: DatasetKeys) -> list[str]:
    """Return each record's key: its cell in the group column, its protein's digest, or its name."""
    if dataset.split.identity:
        return list(map(name_of, sequence_digests(batch.records.sequence, "protein").tolist()))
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
    pairs: Array  # equal for the two partners of a pair, if each has its own key
    proteins: Ragged  # the sequences themselves, if they are to be clustered

    @classmethod
    def of_batch(
        cls, batch: Batch, kept: Array, file_name: str, dataset: DatasetKeys
    ) -> "KeyCounts":
        count, windows, by_partner = len(batch.records), batch.windows, groups_partners(dataset)
        loci, sequences = [""] * count, [NO_DIGEST] * count
        if windows and windows.regions and windows.digests:
            places = zip(windows.names, windows.digests, strict=True)
            loci = [f"{file_name} {chrom} {digest.hex()}" for chrom, digest in places]
        if not dataset.window:  # one repeat would join whole chromosomes
            sequences = sequence_digests(
                batch.records.sequence, dataset.alphabet, batch.are_pairs and not by_partner
            ).tolist()
        keys, pairs = keys_of(batch, dataset), [""] * count
        if by_partner:
            pairs = ["\0".join(sorted(keys[n - n % 2 : n - n % 2 + 2])) for n in range(count)]
        proteins = batch.records.sequence.to_bytes() if dataset.split.identity else [b""] * count
        stated = (split not in (None, TRAIN) for split in batch.splits or [TRAIN] * count)
        every = zip(keys, stated, loci, sequences, pairs, proteins, strict=True)
        entries = Counter(compress(every, kept.tolist()))
        return cls(
            Ragged.of_bytes([entry[0].encode(errors="replace") for entry in entries]),
            np.fromiter(entries.values(), np.int64),
            np.array([entry[1] for entry in entries], bool),
            digests(entry[2] for entry in entries) if any(loci) else np.zeros(len(entries), "S1"),
            np.array([entry[3] for entry in entries], "S"),
            digests(entry[4] for entry in entries) if by_partner else np.zeros(len(entries), "S1"),
            Ragged.of_bytes([entry[5] for entry in entries]),
        )

    @classmethod
    def join(cls, parts: list["KeyCounts"]) -> "KeyCounts":
        nothing = (np.zeros(0, dtype) for dtype in _COLUMNS.values())
        parts = parts or [cls._of(Ragged.of_bytes([]), nothing, Ragged.of_bytes([]))]
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS)
        keys, proteins = (
            Ragged.join([getattr(p, name) for p in parts]) for name in ("keys", "proteins")
        )
        return cls._of(keys, arrays, proteins)

    @classmethod
    def _of(cls, keys: Ragged, arrays: Iterable[Array], proteins: Ragged) -> "KeyCounts":
        return cls(keys, **dict(zip(_COLUMNS, arrays, strict=True)), proteins=proteins)

    def write(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in _COLUMNS}
        header = {"format": COUNTS_FORMAT, "format_version": VERSION}
        write_arrays(
            path,
            header,
            ragged_arrays("keys", self.keys) | arrays | ragged_arrays("proteins", self.proteins),
        )

    @classmethod
    def read(cls, path: Path) -> "KeyCounts":
        file = ArrayFile(path, COUNTS_FORMAT, VERSION)
        return cls._of(file.ragged("keys"), map(file.read, _COLUMNS), file.ragged("proteins"))


@dataclass(frozen=True)
class KeySplits:
    """The split that each key was assigned to."""

    names: list[str]  # of the splits
    keys: Array  # their `digests`, sorted
    splits: Array  # for each key, an index of `names`
    groups: Array  # for each key, the number of its group

    def entries_of(self, batch: Batch, dataset: DatasetKeys) -> Array:
        """Find each record's key. One that was not counted gets any, but is left out anyway."""
        return np.searchsorted(self.keys, digests(keys_of(batch, dataset)))

    def masks(self, entries: Array, are_pairs: bool) -> dict[str, Array]:
        """Return a mask of each split's records, and under ACROSS of the pairs that are in none."""
        found = self.splits.take(entries, mode="clip") if len(self.keys) else entries
        across = (found[::2] != found[1::2]).repeat(2) if are_pairs else np.zeros(len(found), bool)
        masks = {name: (found == number) & ~across for number, name in enumerate(self.names)}
        return masks | {ACROSS: across}

    def groups_at(self, entries: Array) -> Array:
        return self.groups.take(entries, mode="clip") if len(self.keys) else entries

    def write(self, path: Path) -> None:
        header = {"format": SPLITS_FORMAT, "format_version": VERSION, "names": self.names}
        write_arrays(
            path, header, {"keys": self.keys, "splits": self.splits, "groups": self.groups}
        )

    @classmethod
    def read(cls, path: Path) -> "KeySplits":
        file = ArrayFile(path, SPLITS_FORMAT, VERSION)
        return cls(file.header["names"], *map(file.read, ("keys", "splits", "groups")))

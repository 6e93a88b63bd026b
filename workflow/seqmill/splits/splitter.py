"""Which records are wanted, and which split each belongs to."""

import hashlib
from bisect import bisect_right
from itertools import accumulate

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.sources.base import Batch
from seqmill.splits.groups.keys import KeySplits
from seqmill.splits.record_names import NamePatterns
from seqmill.splits.sequence_digests import comparable


class Splitter:
    """Applies a dataset's `include`, `exclude` and `split` to batches of records.

    `source` is the split that their file belongs to, which keeps the records that no other split
    takes.
    """

    def __init__(
        self, options: DatasetKeys, source: str, by_group: KeySplits | None = None
    ) -> None:
        split = options.split
        self.source = source
        self._by_group, self._options = by_group, options
        self.patterns = {
            key: NamePatterns(patterns) for key, patterns in options.name_lists.items()
        }
        self._by_name = list(split.records)
        # Sorted, so that the order of the config's keys does not matter.
        fractions = sorted(split.fractions.items())
        self._by_hash = [name for name, _ in fractions if name != source]
        self._limits = list(accumulate(share for name, share in fractions if name != source))
        self._seed = f"{split.seed}:".encode()

    def wanted(self, batch: Batch) -> Array:
        """Return a mask of the records that `include` and `exclude` let through."""
        wanted = np.ones(len(batch.records), bool)
        if "include" in self.patterns:
            wanted &= self.patterns["include"].match(_names(batch))
        if "exclude" in self.patterns:
            wanted &= ~self.patterns["exclude"].match(_names(batch))
        return wanted

    def wants(self, name: str) -> bool:
        """Tell whether `include` and `exclude` let one name through.

        Every list of names notes a match, even if the name gives no record.
        """
        found = {key: patterns.match([name])[0] for key, patterns in self.patterns.items()}
        return bool(found.get("include", True) and not found.get("exclude", False))

    def split_of(self, name: str) -> str:
        """Give the split that `split.records` puts a name in, or else the file's own."""
        lists = ((split, self.patterns[f"split.records.{split}"]) for split in self._by_name)
        return next((split for split, names in lists if names.match([name])[0]), self.source)

    def assign(self, batch: Batch) -> tuple[dict[str, Array], Array | None]:
        """Return a mask of each split's records and, if there are groups, each record's."""
        if self._by_group:
            entries = self._by_group.entries_of(batch, self._options)
            masks = self._by_group.masks(entries, batch.are_pairs)
            return self._with_stated(batch, masks), self._by_group.groups_at(entries)
        masks = self._assign_by_hash(batch) if self._by_hash else self._assign_by_name(batch)
        return self._with_stated(batch, masks), None

    def _with_stated(self, batch: Batch, masks: dict[str, Array]) -> dict[str, Array]:
        """Move the records whose split the file itself decides."""
        if batch.splits is not None:  # `split` then divides only what the file calls `train`
            stated = np.array([split or self.source for split in batch.splits])
            masks = {name: mask & (stated == self.source) for name, mask in masks.items()}
            for name in sorted(set(stated.tolist()) - {self.source}):
                masks[name] = masks.get(name, False) | (stated == name)
        rest = np.ones(len(batch.records), bool)
        for mask in masks.values():
            rest &= ~mask
        return masks | {self.source: rest | masks.get(self.source, False)}

    def named(self, batch: Batch, masks: dict[str, Array]) -> Array:
        """Mark the records that the user held out by field or name. `masks` is from `assign`."""
        named = np.zeros(len(batch.records), bool)
        if batch.splits:
            named |= [split not in (None, self.source) for split in batch.splits]
        for split in self._by_name:
            named |= masks[split] & (split != self.source)
        return named

    def _assign_by_hash(self, batch: Batch) -> dict[str, Array]:
        """Apply `split.fractions` by a seeded hash of each sequence, so copies stay together."""
        digests = (batch.windows and batch.windows.digests) or [
            hashlib.sha256(sequence).digest()
            for sequence in comparable(
                batch.records.sequence, self._options.alphabet, batch.are_pairs
            )
        ]
        draws = (hashlib.sha256(self._seed + digest).digest()[:8] for digest in digests)
        slots = np.array([bisect_right(self._limits, int.from_bytes(d) / 2**64) for d in draws])
        return {name: slots == slot for slot, name in enumerate(self._by_hash)}

    def _assign_by_name(self, batch: Batch) -> dict[str, Array]:
        masks: dict[str, Array] = {}
        for split in self._by_name:
            mask = self.patterns[f"split.records.{split}"].match(_names(batch))
            for other, taken in masks.items():
                if (mask & taken).any():
                    name = _names(batch)[int((mask & taken).argmax())]
                    raise SeqmillError(
                        f"`split.records` puts the record '{name}' in both {other} and {split}."
                    )
            masks[split] = mask
        return masks


def _names(batch: Batch) -> list[str]:
    """Return the names that patterns match: for a window, that of the record it was cut from."""
    return batch.windows.names if batch.windows else batch.records.names.to_strings()

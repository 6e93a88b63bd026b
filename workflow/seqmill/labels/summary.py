"""A summary of the labels in a split's token shards, and of which rows lack theirs."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from seqmill.base.arrays import IGNORE, Array
from seqmill.store.array_file import Arrays


def is_missing(labels: Array) -> Array:
    """Mark the values that stand for no label: -100 among integers, else NaN or an infinity."""
    missing: Array = ~np.isfinite(labels) if labels.dtype.kind == "f" else labels == IGNORE
    return missing


@dataclass
class LabelSummary:
    """The shape, type and values of a split's labels.

    `key` is the rows' key for them, `labels` or `label`, or None if no row has a label.
    """

    key: str | None = None
    has_label_key: bool = False  # even if every label is missing
    shape: tuple[int, ...] = ()  # of one token's or one record's label
    has_floats: bool = False
    has_fractions: bool = False
    # The distinct whole numbers of records' labels. Of vectors, only the least, the greatest and 0.
    values: set[int] = field(default_factory=set)
    # The rows, by their number in the shards, that lack their label or part of it.
    incomplete_rows: Array = field(default_factory=lambda: np.arange(0))

    @classmethod
    def of_shards(cls, shards: Iterable[Arrays]) -> "LabelSummary":
        summary, first = cls(), 0
        incomplete = [summary.incomplete_rows]
        for shard in shards:
            incomplete.append(first + np.flatnonzero(summary._add(shard)))
            first += shard.header["rows"]
        summary.incomplete_rows = np.concatenate(incomplete)
        return summary

    def _add(self, shard: Arrays) -> Array:
        """Add a shard's labels to the summary. Return a mask of its rows that lack theirs."""
        self.has_label_key |= any(key in shard for key in ("labels", "label_classes", "label"))
        if "labels" in shard:
            if self.key is None and (labels := shard.read("labels")).max(initial=IGNORE) >= 0:
                self.key, self.shape = "labels", labels.shape[1:]
            return np.zeros(shard.header["rows"], bool)
        if "label_classes" in shard:
            classes = shard.ragged("label_classes")
            if (classes.values >= 0).any():
                self.key, self.shape = "label", (shard.header["classes"],)
            unlabelled = np.repeat(np.arange(len(classes)), classes.lengths)[classes.values < 0]
            return np.isin(shard.read("rows")[:, 0], unlabelled)
        if "label" in shard:
            return self._add_record_labels(shard.read("label"))[shard.read("rows")[:, 0]]
        return np.ones(shard.header["rows"], bool)

    def _add_record_labels(self, labels: Array) -> Array:
        """Add per-record labels to the summary. Return a mask of the records that lack a value."""
        missing = is_missing(labels)
        if not missing.all():
            self.key, self.shape = "label", labels.shape[1:]
            self.has_floats |= labels.dtype.kind == "f"
            if self.shape in ((), (1,)) and not self.has_fractions:
                distinct = np.unique(labels[~missing])
                self.has_fractions = bool((distinct != np.trunc(distinct)).any())
                self.values.update(map(int, distinct.tolist()))
            elif not self.has_floats:
                given = labels[~missing]
                self.values.update({int(given.min()), int(given.max())}, [0] * (not given.all()))
        return np.asarray(missing.any(axis=tuple(range(1, labels.ndim))))

"""Adding up token shards' tallies into the figures of `stats.json`."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import IGNORE
from seqmill.store.array_file import Arrays
from seqmill.store.token_shards import RowTable, indexed_shards

VERSION = 1
LONG_ROW = 100_000  # tokens; past this, a row draws a warning
MOST_LISTED_CLASSES = 1000
_ONLY_WHERE_COUNTED = (
    "special_tokens_as_text",
    "records_without_label",
    "labelled_bases",
    "labelled_records_in_several_rows",
)
_NOT_WHEN_PACKED = ("records_without_label",)


@dataclass
class Totals:
    """The counts behind `stats.json`, for one shard or summed over many.

    They are all whole numbers, so that the figures do not depend on where shards end.
    """

    counts: Counter[str] = field(default_factory=Counter)
    by_class: Counter[tuple[str, int]] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)  # rows, by their length
    labels: Counter[int] = field(default_factory=Counter)  # records that have rows, by class
    ids: Any = 0  # an array once there are shards: how often each id occurs, the template aside

    @classmethod
    def of_shard(cls, shard: Arrays) -> "Totals":
        tally = cls(ids=shard.read("id_counts").astype(np.int64))
        for name, value in shard.header["tally"].items():
            if isinstance(value, list):
                tally.by_class.update({(name, label): n for label, n in enumerate(value)})
            else:
                tally.counts[name] = value
        unknown = shard.header["roles"].get("unk")
        tally.counts["unknown_tokens"] = 0 if unknown is None else int(tally.ids[unknown])
        rows = RowTable.of_matrix(shard.read("rows"))
        if "label" in shard and (label := shard.read("label")).ndim == 1:
            missing = np.isnan(label) if label.dtype.kind == "f" else label == IGNORE
            tally.counts["records_without_label"] = int(missing.sum())
            if label.dtype.kind != "f":
                tally.labels.update(label[np.unique(rows.record)].tolist())
        if ("label" in shard or "label_classes" in shard) and rows.row_in_record.any():
            cut = np.count_nonzero(np.bincount(rows.record) > 1)
            tally.counts["labelled_records_in_several_rows"] = int(cut)
        added = sum(map(len, shard.header["template"]))
        lengths, counts = np.unique(rows.stop_token - rows.first_token + added, return_counts=True)
        tally.lengths.update(dict(zip(lengths.tolist(), counts.tolist(), strict=True)))
        return tally

    @classmethod
    def of_split(cls, index_path: Path) -> "Totals":
        tally = cls()
        for shard, _ in indexed_shards(index_path):
            tally.add(cls.of_shard(shard))
        return tally

    def add(self, other: "Totals") -> None:
        self.counts.update(other.counts)
        self.by_class.update(other.by_class)
        self.lengths.update(other.lengths)
        self.labels.update(other.labels)
        self.ids = self.ids + other.ids

    def as_tally(self, with_classes: bool) -> dict[str, Any]:
        """Give the counts that still hold after packing, as the `tally` of a shard's header."""
        tally: dict[str, Any] = {
            name: count for name, count in self.counts.items() if name not in _NOT_WHEN_PACKED
        }
        for (kind, label), count in sorted(self.by_class.items()) if with_classes else ():
            if kind != "records_with_class":
                tally.setdefault(kind, []).insert(label, count)
        return dict(sorted(tally.items()))

    def figures(self, label_names: list[str] | None) -> dict[str, Any]:
        """Compute the figures that `stats.json` gives for a split, or for all splits together."""
        rows = self.lengths.total()
        tokens = sum(length * count for length, count in self.lengths.items())
        content = int(np.sum(self.ids))
        figures = {
            "records": self.counts["records"],
            "rows": rows,
            "tokens": tokens,
            "length": {
                "min": min(self.lengths, default=0),
                "mean": round(tokens / max(rows, 1), 4),
                "max": max(self.lengths, default=0),
            },
            "symbols_per_token": round(self.counts["symbols"] / max(content, 1), 4),
            "unknown_tokens": self.counts["unknown_tokens"],
            "vocabulary_used": int(np.count_nonzero(self.ids)),
            "truncated_rows": self.counts["truncated_rows"],
            "dropped_rows": self.counts["dropped_rows"],
            "records_without_tokens": self.counts["records_without_tokens"],
        }
        for name in _ONLY_WHERE_COUNTED:
            if name in self.counts:
                figures[name] = self.counts[name]
        figures |= self._class_figures(label_names or [])
        if 0 < len(self.labels) <= MOST_LISTED_CLASSES:
            names = {IGNORE: "(no label)"} | dict(enumerate(label_names or []))
            figures["records_per_class"] = {
                names.get(label, str(label)): count for label, count in sorted(self.labels.items())
            }
        return figures

    def _class_figures(self, label_names: list[str]) -> dict[str, Any]:
        """Give the figures by class, of those kinds that the shards have tallied."""
        kinds = Counter(kind for kind, _ in self.by_class)
        classes = list(enumerate(label_names))
        figures: dict[str, Any] = {}
        if "sites" in kinds and classes:
            figures["sites"] = {name: self._site_counts(label) for label, name in classes[1:]}
        for kind, key in (("bases", "bases_per_class"), ("labelled_tokens", "tokens_per_class")):
            if kind in kinds and classes:
                figures[key] = {name: self.by_class[kind, label] for label, name in classes}
        if 0 < (count := kinds["records_with_class"]) <= MOST_LISTED_CLASSES:
            names = enumerate(label_names or map(str, range(count)))
            figures["records_per_class"] = {
                name: self.by_class["records_with_class", label] for label, name in names
            }
        return figures

    def _site_counts(self, label: int) -> dict[str, int]:
        source, kept = self.by_class["sites", label], self.by_class["sites_kept", label]
        return {"source": source, "kept": kept, "lost": source - kept}

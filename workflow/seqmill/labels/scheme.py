"""The kinds of label: how each reads cells, goes onto tokens, is counted and what it costs."""

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from seqmill.base.arrays import IGNORE, Array, Ragged, downcast
from seqmill.labels import cells as shapes
from seqmill.labels.cells import NO_LABEL, NUMBER, VECTOR
from seqmill.labels.facts import Facts, by_column
from seqmill.labels.names import SPLICE_CLASSES
from seqmill.labels.summary import is_missing
from seqmill.store.figures.statistics import MOST_LISTED_CLASSES
from seqmill.store.records import LABELS, Records

# The classes in order or, of several label columns, those of each that has named ones.
LabelNames = list[str] | dict[str, list[str] | None] | None


@dataclass(frozen=True)
class LabelScheme:
    """A kind of label, as one dataset has it. This base class is for datasets with no cells."""

    label_types: ClassVar[tuple[str, ...]] = ()  # the values of `label_type` that may choose it
    memory_per_byte: ClassVar[int] = 0  # of a record shard, while `apply` works

    names: list[str] | None = None

    @property
    def label_names(self) -> LabelNames:
        """What an output gives as its `label_names`."""
        return self.names

    def apply(self, records: Records) -> Records:
        """Give the records with the labels that their `label_text` stands for."""
        return records

    def tally(self, records: Records, has_rows: Array) -> dict[str, object]:
        """Count what `stats.json` cannot tell from a shard's arrays."""
        return {}

    def lacks_base_labels(self, records: Records) -> Array:
        """Mark the records that came with no label for any letter, and are to be predicted."""
        return np.zeros(len(records), bool)

    @property
    def covers_stretches(self) -> bool:
        """Whether its classes cover stretches of letters, and do not mark single sites."""
        return False

    @property
    def shard_header(self) -> dict[str, object]:
        """What a reader must find in a token shard's header."""
        return {}


@dataclass(frozen=True)
class Words(LabelScheme):
    """One class per record: the index of its word in `names`, or IGNORE for an empty cell."""

    label_types = ("class",)
    memory_per_byte = 8

    ids: dict[str, int] = field(default_factory=dict)

    def apply(self, records: Records) -> Records:
        label = np.array([self.ids.get(cell, IGNORE) for cell in _cells(records)])
        return replace(records, label=downcast(label))


@dataclass(frozen=True)
class Numbers(LabelScheme):
    """One number per record or, with `length`, a vector. Missing is IGNORE, or NaN in floats."""

    label_types = ("class", "number", "multi")
    memory_per_byte = 12

    floats: bool = False
    length: int | None = None
    binary: bool = False  # whether the vectors hold only 0 and 1

    def apply(self, records: Records) -> Records:
        cells = _cells(records)
        if self.length is None:
            values = np.array([float(c) if NUMBER.fullmatch(c) else math.nan for c in cells])
        else:
            values = np.full(
                (len(cells), self.length), math.nan, np.float32 if self.binary else float
            )
            for row, cell in zip(values, cells, strict=True):
                row[:] = (cell.startswith(VECTOR) and cell[1:].split()) or math.nan
        if not self.floats:
            values = downcast(np.nan_to_num(values, copy=False, nan=IGNORE).astype(np.int64))
        return replace(records, label=values)

    def tally(self, records: Records, has_rows: Array) -> dict[str, object]:
        if not self.length or records.label is None:
            return {}
        missing = np.isnan(records.label) if self.floats else records.label == IGNORE
        tally: dict[str, object] = {"records_without_label": int(missing.all(axis=1).sum())}
        if self.binary and self.length <= MOST_LISTED_CLASSES:
            tally["records_with_class"] = (records.label[has_rows] == 1).sum(axis=0).tolist()
        return tally


@dataclass(frozen=True)
class Columns(LabelScheme):
    """A vector with a class or a number for each of several columns. With any floats, all are."""

    label_types = ("class", "number")
    memory_per_byte = 24

    by_column: dict[str, LabelScheme] = field(default_factory=dict)

    @property
    def label_names(self) -> LabelNames:
        return {column: scheme.names for column, scheme in self.by_column.items()}

    def apply(self, records: Records) -> Records:
        assert records.label_text is not None
        cells = zip(
            self.by_column.values(), by_column(records.label_text, len(self.by_column)), strict=True
        )
        columns = [
            np.asarray(own.apply(replace(records, label_text=text)).label) for own, text in cells
        ]
        if any(column.dtype.kind == "f" for column in columns):
            floats = [np.where(is_missing(column), math.nan, column) for column in columns]
            return replace(records, label=np.column_stack(floats))
        return replace(
            records, label=downcast(np.column_stack([c.astype(np.int64) for c in columns]))
        )

    def tally(self, records: Records, has_rows: Array) -> dict[str, object]:
        assert records.label is not None
        return {"records_without_label": int(is_missing(records.label).all(axis=1).sum())}


@dataclass(frozen=True)
class WordSets(LabelScheme):
    """Several classes per record: its words' indexes in `names`, or IGNORE alone for no label.

    A word that `ids` lacks is one of `label_ignore`.
    """

    label_types = ("multi",)
    memory_per_byte = 12

    ids: dict[str, int] = field(default_factory=dict)
    separator: str = ";"
    from_lists: bool = False  # where no `label_type` was set: a record without a list has no label

    def _classes(self, cell: str) -> list[int]:
        if cell == NO_LABEL or (self.from_lists and not cell):
            return [IGNORE]
        words = shapes.split_words(cell, self.separator)
        classes = sorted({self.ids[word] for word in words if word in self.ids})
        return classes if classes or not words else [IGNORE]

    def apply(self, records: Records) -> Records:
        sets = list(map(self._classes, _cells(records)))
        flat = np.array([number for classes in sets for number in classes], np.int64)
        return replace(records, label_classes=Ragged.of_lengths(downcast(flat), map(len, sets)))

    def tally(self, records: Records, has_rows: Array) -> dict[str, object]:
        if records.label_classes is None:
            return {}
        classes = records.label_classes.select(has_rows).values.astype(np.int64)
        counts = np.bincount(classes[classes != IGNORE], minlength=len(self.names or []))
        tally: dict[str, object] = {}
        if len(counts) <= MOST_LISTED_CLASSES:
            tally["records_with_class"] = counts.tolist()
        if unlabelled := int(np.count_nonzero(records.label_classes.values == IGNORE)):
            tally["records_without_label"] = unlabelled
        return tally

    @property
    def shard_header(self) -> dict[str, object]:
        return {"classes": len(self.names or [])}


@dataclass(frozen=True)
class PerLetter(LabelScheme):
    """A class for each letter. An item that `ids` lacks gets IGNORE."""

    label_types = ("per_letter",)
    memory_per_byte = 4

    ids: dict[str, int] = field(default_factory=dict)
    named: bool = False  # named classes cover stretches, while numbers above 0 mark sites

    def apply(self, records: Records) -> Records:
        assert records.label_text is not None
        cells, bounds, ids = records.label_text, records.sequence.bounds, self.ids
        dtype = np.int8 if len(self.names or []) <= 128 else np.int16
        by_byte = np.array([ids.get(chr(byte), IGNORE) for byte in range(256)], dtype)
        compact = cells.lengths == records.sequence.lengths
        labels = np.full(bounds[-1], IGNORE, dtype)
        where = slice(None) if compact.all() else np.repeat(compact, records.sequence.lengths)
        labels[where] = by_byte[cells.select(compact).values]
        for index in np.flatnonzero(~compact & (cells.lengths > 0)).tolist():
            items = shapes.letter_items(cells[index].tobytes().decode())
            labels[bounds[index] : bounds[index + 1]] = [ids.get(item, IGNORE) for item in items]
        return replace(records, tracks=records.tracks | {LABELS: Ragged(labels, bounds)})

    def lacks_base_labels(self, records: Records) -> Array:
        cells = records.label_text
        return super().lacks_base_labels(records) if cells is None else cells.lengths == 0

    @property
    def covers_stretches(self) -> bool:
        return self.named


def label_memory_per_byte(label_type: str | None) -> int:
    """Give the memory of the costliest kind that a `label_type` allows. Unset, it allows any."""
    kinds = LabelScheme.__subclasses__()
    return max(kind.memory_per_byte for kind in kinds if label_type in (*kind.label_types, None))


def class_names(facts: Facts, configured: list[str] | None) -> list[str] | None:
    """Name the classes of a source that gives them as numbers, as HDF5 does."""
    classes = facts.get("classes")
    if configured is not None or classes is None:
        return configured
    return SPLICE_CLASSES if classes == len(SPLICE_CLASSES) else [str(c) for c in range(classes)]


def _cells(records: Records) -> list[str]:
    assert records.label_text is not None
    return records.label_text.to_strings()

"""Turning entries with named fields, such as a table's rows, into batches of records."""

import datetime
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.sources.base import BadRecord, Batch, ReadState, as_text
from seqmill.sources.label_cells import (
    LISTS,
    SET_THE_TYPE,
    LabelCells,
    UndecidedLabel,
    only_reading_of_lists,
)
from seqmill.sources.spaced_kmers import SpacedSequences
from seqmill.sources.split_column import SplitColumn
from seqmill.store.records import Records

ENTRY_OVERHEAD = 100  # bytes that an entry counts for in a batch, besides its text


@dataclass
class Entry:
    """One record as a source read it. `place` locates it in its file for messages."""

    place: str
    name: str
    sequence: Any
    metadata: dict[str, Any] = field(default_factory=dict)
    label: Any = None  # None in a format that has no labels
    split_fields: Mapping[str, Any] | None = None  # to find the split in, if not the metadata
    key: str | None = None  # see `Records.pickle_keys`
    trained_on: bool = True
    fault: str | None = None
    is_second: bool = False  # of a pair, whose first sequence is the entry before


def batches(
    entries: Iterable[Entry],
    read_again: Callable[[], Iterable[Entry]],
    infile: InputFile,
    state: ReadState[DatasetKeys],
) -> Iterator[Batch]:
    """Gather a file's entries into batches of records."""
    return gather(entries, Converter(read_again, infile, state), state)


def gather(
    entries: Iterable[Entry | Batch], converter: "Converter", state: ReadState[DatasetKeys]
) -> Iterator[Batch]:
    """Yield batches of about `state.batch_size` bytes, and in their turn those that are ready."""
    gathered: list[_Stored] = []
    size = 0
    for entry in entries:
        if isinstance(entry, Batch):
            yield from [converter.batch(gathered), entry] if gathered else [entry]
            gathered, size = [], 0
            continue
        gathered.append(stored := converter.convert(entry))
        size += len(stored.sequence) + len(stored.metadata) + len(stored.label) + ENTRY_OVERHEAD
        if size >= state.batch_size and entry.is_second == converter.has_pairs:
            yield converter.batch(gathered)
            gathered, size = [], 0
    if gathered:
        yield converter.batch(gathered)


class _Stored(NamedTuple):
    """An entry, with its parts as a record shard stores them."""

    entry: Entry
    sequence: bytes
    metadata: str
    label: str
    split: str | None
    group: str


class Converter:
    """Turns one file's entries into records.

    `read_again` gives the same entries without counting or reporting anything. It is called for
    what only the whole file can settle: how sequences are spaced, and what lists of labels mean.
    """

    def __init__(
        self,
        read_again: Callable[[], Iterable[Entry]],
        infile: InputFile,
        state: ReadState[DatasetKeys],
    ) -> None:
        self.split_column = SplitColumn(state.options)
        self.deciding_columns = list(state.options.split.columns.values())
        self._read_again = read_again
        self._infile = infile
        self._alphabet = state.options.alphabet
        self.labels = LabelCells(state.options)
        self._spacing = SpacedSequences(infile, state, self._all_sequences)
        self._state, self.has_pairs = state, state.options.has_pairs

    def convert(self, entry: Entry) -> _Stored:
        """Convert an entry to its stored form. What is wrong with it becomes its `fault`."""
        sequence, label, split, group = b"", "", None, ""
        if self.labels.label_type is None and isinstance(entry.label, LISTS):
            self._choose_label_type()
        try:
            sequence, stop_dropped = self._sequence(entry.sequence, self._spacing)
            if sequence and not entry.fault:
                fields = entry.split_fields or entry.metadata
                split = self.split_column.split_of(fields)
                group = self.split_column.group_of(fields, entry.is_second)
                if entry.label is not None:
                    label = self.labels.stored(entry.label, sequence, stop_dropped)
        except BadRecord as error:
            entry.fault = entry.fault or str(error)
        except UndecidedLabel as error:
            raise SeqmillError(f"{self._infile.path}, {entry.place}: {error}") from None
        return _Stored(entry, sequence, strict_json(entry.metadata), label, split, group)

    def batch(self, gathered: list[_Stored]) -> Batch:
        entries, sequences, metadata, labels, splits, groups = zip(*gathered, strict=True)
        records = Records.whole(
            text_column(entry.name for entry in entries),
            Ragged.of_bytes(sequences),
            metadata=text_column(metadata),
            label_text=None if entries[0].label is None else text_column(labels),
            pickle_keys=None if entries[0].key is None else text_column(e.key for e in entries),
        )
        faults = {index: entry.fault for index, entry in enumerate(entries) if entry.fault}
        for lone in (
            n for n in range(len(entries) * self.has_pairs) if sequences[n ^ 1] and not sequences[n]
        ):
            faults.setdefault(lone, "one of the pair's two sequences is empty.")
        trained_on = np.array([entry.trained_on for entry in entries])
        return Batch(
            replace(records, core=records.core * trained_on[:, None]),
            lambda index: entries[index].place,
            faults=faults,
            are_pairs=self.has_pairs,
            splits=list(splits) if self.split_column.decides_splits else None,
            label_type=self.labels.label_type,
            groups=list(groups) if self.split_column.group_name else None,
        )

    def _sequence(self, value: Any, spacing: SpacedSequences) -> tuple[bytes, bool]:
        """Give a sequence in UTF-8, and whether a protein's final `*` was taken off it."""
        if isinstance(value, (*LISTS, dict, set)):
            raise BadRecord(f"the sequence must be text, but is a {type(value).__name__}.")
        try:
            text = value.decode() if isinstance(value, bytes) else as_text(value)
            stripped = strip_sequence(text, self._alphabet, spacing)
            return stripped.encode(), self._alphabet == "protein" and text.rstrip().endswith("*")
        except UnicodeError as error:
            raise BadRecord(f"position {error.args[2] + 1:,} is not valid Unicode.") from None

    def _all_sequences(self) -> Iterator[str]:
        return (as_text(entry.sequence) for entry in self._read_again())

    def _choose_label_type(self) -> None:
        """Infer `label_type` for labels that are lists. Raises unless exactly one type fits."""
        spacing = SpacedSequences(self._infile, self._state.uncounted(), self._all_sequences)

        def labels_and_letters() -> Iterator[tuple[Any, int]]:
            for entry in self._read_again():
                with suppress(BadRecord):
                    if sequence := self._sequence(entry.sequence, spacing)[0]:
                        yield entry.label, len(sequence.decode())

        self.labels.label_type = only_reading_of_lists(labels_and_letters())
        if self.labels.label_type is None:
            raise SeqmillError(f"{self._infile.path}: the labels are lists. {SET_THE_TYPE}")
        self._state.facts["labels_are_lists"] = True


def strip_sequence(text: str, alphabet: str, spacing: SpacedSequences) -> str:
    """Remove the white space, and a protein's final `*`, that are no part of a sequence.

    A glycan loses only the white space around it, and text is left as it is.
    """
    if alphabet in ("text", "glycan"):
        return text if alphabet == "text" else text.strip()
    return spacing.joined(text).removesuffix("*" if alphabet == "protein" else "")


def text_column(values: Iterable[str | None]) -> Ragged:
    return Ragged.of_bytes([(value or "").encode(errors="replace") for value in values])


def name_the_file(metadata: dict[str, Any], infile: InputFile) -> None:
    """Add the file's name to the metadata, to tell apart records with the same name.

    The key is `file`, or `source_file` if the user has a field `file`.
    """
    metadata["source_file" if "file" in metadata else "file"] = infile.name


def strict_json(metadata: dict[str, Any]) -> str:
    """Serialize metadata as valid JSON, which has neither NaN nor infinity.

    NaN, which data frames use for a missing value, becomes null, and infinity a string.
    """
    text = _ENCODER.encode(metadata) if metadata else "{}"
    if "NaN" not in text and "Infinity" not in text:
        return text
    return json.dumps(json.loads(text, parse_constant=lambda name: None if name == "NaN" else name))


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return as_text(value)


_ENCODER = json.JSONEncoder(default=_as_json)

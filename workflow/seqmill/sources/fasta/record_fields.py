"""Giving FASTA records their metadata, and the label, split and group that it holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from seqmill.base.errors import SeqmillError, comma_list, warn
from seqmill.config.input_files import InputFile
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.split import TRAIN
from seqmill.sources.base import BadRecord, Batch, ReadState
from seqmill.sources.entries import name_the_file, strict_json, text_column
from seqmill.sources.fasta.header_fields import parse_fields
from seqmill.sources.fasta.record_stream import records_of
from seqmill.sources.joined_fields import JoinedFields
from seqmill.sources.label_cells import UNLABELLED_FILE, LabelCells, UndecidedLabel
from seqmill.sources.label_field import LabelField, may_lack_labels
from seqmill.sources.split_column import SplitColumn

Owner = TypeVar("Owner")


class RecordFields:
    """Turns the fields of one file's records into metadata, labels, splits and groups.

    `kind` is what messages call the owner of the fields, such as "header". `label_field` is the
    spelling of `label_column` among them, where that is not in lower case.
    """

    def __init__(
        self,
        infile: InputFile,
        state: ReadState[FastaKeys],
        kind: str,
        label_field: str | None = None,
    ) -> None:
        self._kind = kind
        self._infile = infile
        self._several_files = state.several_files
        self._label_column = label_field or state.options.label_field
        self._labels = LabelCells(state.options)
        self._split_column = SplitColumn(state.options)
        self._state = state
        not_labels = ("description", *state.options.split.columns.values())
        self._label_field = LabelField(infile, state, self._may_have_labels, not_labels)
        self._label_field.name = self._label_column
        self._cuts_labelled_records = False
        self._joined, options = JoinedFields.of_job(state), state.options
        self._joined_labels = options.join.keys() & {*options.label_columns, options.label_mask}

    @property
    def are_needed(self) -> bool:
        """Whether `add_to` has work to do even for records with no fields."""
        columns = (
            self._label_column,
            self._split_column.decides_splits,
            self._split_column.group_name,
        )
        return self._several_files or any(columns) or bool(self._joined)

    def add_to(
        self, batch: Batch, owners: Sequence[Owner], fields_of: Callable[[Owner], dict[str, Any]]
    ) -> Batch:
        """Give the batch with metadata, labels and splits. Record i has the fields of owner i."""
        rows: list[tuple[str, str, str, str]] = []
        faults: dict[int, str] = {}
        for index, owner in enumerate(owners):
            if index and owner == owners[index - 1] and index - 1 not in faults:  # a window
                rows.append(rows[-1])
                continue
            fields, label, split, group = fields_of(owner), "", None, ""
            try:
                if self._joined and batch.records.chrom is not None:
                    fields = self._joined.add_to(
                        batch.records.chrom[index].tobytes().decode(), fields
                    )
                if len(sequence := batch.records.sequence[index]):
                    split = self._split_column.split_of(fields)
                    group = self._group(fields, batch, index)
                    label = self._label(fields, len(sequence)) if self._label_column else ""
            except BadRecord as error:
                faults[index] = str(error)
            except UndecidedLabel as error:
                raise SeqmillError(f"{self._infile.path}, {batch.place(index)}: {error}") from None
            for name in self._joined_labels:  # which may be as long as the sequence
                fields.pop(name, None)
            if self._several_files:
                name_the_file(fields, self._infile)
            rows.append((strict_json(fields), label, split or TRAIN, group))
        metadata, labels, splits, groups = zip(*rows, strict=True)
        label_text = text_column(labels) if self._label_column else None
        self._cuts_labelled_records |= bool(
            label_text and batch.windows and batch.windows.starts.any()
        )
        return replace(
            batch,
            records=replace(batch.records, metadata=text_column(metadata), label_text=label_text),
            faults=faults,
            splits=list(splits) if self._split_column.decides_splits else None,
            label_type=self._labels.label_type,
            groups=list(groups) if self._split_column.group_name else None,
        )

    def check_whole_file(self) -> None:
        """Raise if the label's field is missing, and warn if labelled records were cut."""
        is_header = self._kind == "header"
        if self._label_field.is_missing and not (is_header and may_lack_labels(self._state)):
            wanted = "=` after its name and a space" if is_header else "`"
            raise SeqmillError(
                f"{self._infile.path}: no {self._kind} has `{self._label_column}{wanted}. They "
                f"have: {comma_list(self._label_field.without_labels) or 'only names'}. Name the "
                "right field with `label_column`."
            )
        self._label_field.finish()
        if self._cuts_labelled_records:
            warn(f"{self._infile.path}: each of a record's windows has the whole record's label.")

    def _group(self, fields: dict[str, Any], batch: Batch, index: int) -> str:
        if self._split_column.group_name == "chrom" and batch.records.chrom is not None:
            fields = {"chrom": batch.records.chrom[index].tobytes()} | fields
        return self._split_column.group_of(fields)

    def _may_have_labels(self) -> bool:
        """Read a FASTA file's headers again, up to the first that has the label's field."""
        return (
            self._kind != "header"
            or bool(self._joined)
            or any(
                self._label_column in parse_fields(header.description)
                for header, _ in records_of(self._infile, self._state.options, None)
            )
        )

    def _label(self, fields: dict[str, Any], letters: int) -> str:
        if self._label_field.file_is_unlabelled(fields):
            return self._labels.stored(UNLABELLED_FILE, b"")
        # Only a label for each letter needs the sequence, and then only its length.
        stand_in = bytes(letters if self._labels.label_type == "per_letter" else 1)
        return self._labels.stored(self._labels.value_of(fields, self._label_column), stand_in)

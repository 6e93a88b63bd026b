"""What follows a FASTA record's name: its metadata, and a label or a split among that."""

import re
from dataclasses import replace
from itertools import accumulate

from seqmill.base.errors import SeqmillError, comma_list, warn
from seqmill.config.datasets import TRAIN, label_column
from seqmill.sources.base import BadRecord, Batch, InputFile, ReadState
from seqmill.sources.entries import name_the_file, strict_json, text_column
from seqmill.sources.fasta.parser import Header
from seqmill.sources.label_cells import LabelCells, UndecidedLabel
from seqmill.sources.split_column import SplitColumn

LISTED_FIELDS = 30

# UniProt and biotrainer put spaces between fields, NCBI brackets around them, and others ; or |.
_KEY = re.compile(r"(?:^|(?<=[\s;|,\[]))([A-Za-z_][\w.-]*)=")


class HeaderFields:
    """Reads the headers of one file."""

    def __init__(self, infile: InputFile, state: ReadState) -> None:
        self._infile = infile
        self._several_files = state.several_files
        self._label_column = label_column(state.options)
        self._labels = LabelCells(state.options)
        self._split_column = SplitColumn(infile, state)
        self._names: dict[str, None] = {}  # of the first fields, for a message
        self._has_records = self._has_labels = self._cuts_labelled_records = False

    def add_to(self, batch: Batch, headers: list[Header]) -> Batch:
        """Give the batch with the metadata, labels and splits of its records' headers."""
        asked = self._several_files or self._label_column or self._split_column.name
        if not (asked or any(header.description for header in headers)):
            return batch
        rows: list[tuple[str, str, str]] = []
        faults: dict[int, str] = {}
        for index, header in enumerate(headers):
            if index and header is headers[index - 1] and index - 1 not in faults:  # a window
                rows.append(rows[-1])
                continue
            fields, label, split = parse_fields(header.description), "", None
            try:
                if len(sequence := batch.records.sequence[index]):
                    split = self._split_column.split_of(fields)
                    label = self._label(fields, len(sequence)) if self._label_column else ""
            except BadRecord as error:
                faults[index] = str(error)
            except UndecidedLabel as error:
                raise SeqmillError(f"{self._infile.path}, {batch.place(index)}: {error}") from None
            if self._several_files:
                name_the_file(fields, self._infile)
            rows.append((strict_json(fields), label, split or TRAIN))
        metadata, labels, splits = zip(*rows, strict=True)
        label_text = text_column(labels) if self._label_column else None
        self._cuts_labelled_records |= bool(
            label_text and batch.windows and batch.windows.starts.any()
        )
        return replace(
            batch,
            records=replace(batch.records, metadata=text_column(metadata), label_text=label_text),
            faults=faults,
            splits=list(splits) if self._split_column.name else None,
            label_type=self._labels.label_type,
        )

    def check_whole_file(self) -> None:
        if self._has_records and not self._has_labels:
            raise SeqmillError(
                f"{self._infile.path}: no header has `{self._label_column}=` after its name "
                "and a space. They have: "
                f"{comma_list(self._names) or 'only names'}. Name the right field with "
                "`label_column`."
            )
        if self._cuts_labelled_records:
            warn(f"{self._infile.path}: each of a record's windows has the whole record's label.")
        self._split_column.warn_of_unused_split()

    def _label(self, fields: dict[str, str], letters: int) -> str:
        self._has_records = True
        self._has_labels |= self._label_column in fields
        if len(self._names) < LISTED_FIELDS:
            self._names |= dict.fromkeys(fields)
        # Only a label for each letter needs the sequence, and then only its length.
        stand_in = bytes(letters if self._labels.label_type == "per_letter" else 1)
        return self._labels.stored(fields.get(self._label_column), stand_in)


def parse_fields(description: str) -> dict[str, str]:
    """Give the `description`, and each `key=value` in it under its lower-case key.

    A value runs up to the next key: `OS=Homo sapiens GN=TP53` has the `os` "Homo sapiens". A key
    that is taken gets a number, as a table's repeated column does.
    """
    fields = {"description": description} if description else {}
    before, *pairs = _KEY.split(description) if "=" in description else [""]
    for key, value in zip(pairs[::2], pairs[1::2], strict=True):
        bracketed, before = before.endswith("["), value
        value = value.removesuffix("[")
        if bracketed:  # up to the bracket that closes the key's
            depths = accumulate((mark == "[") - (mark == "]") for mark in value)
            value = value[: next((at for at, depth in enumerate(depths) if depth < 0), None)]
        name = key.lower()
        fields[f"{name}_{len(fields) + 1}" if name in fields else name] = value.strip(" \t;|,")
    return fields

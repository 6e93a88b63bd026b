"""The keys of the formats `hdf5`, `table`, `text` and `pickle`."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

from seqmill.base.demand import UNPACKED, Demand
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys, LabelCellKeys
from seqmill.config.keys.section import LETTERED, Cells, Limits, Text, Texts, as_list, in_lower_case
from seqmill.store.alphabets import ALPHABETS


@dataclass(kw_only=True)
class Hdf5Keys(DatasetKeys, name="hdf5"):
    module = "seqmill.sources.hdf5.reader"
    alphabets = LETTERED
    divisible = True
    has_fields = False

    context_label: Annotated[int, Limits(least=-100)] = -100
    label_names: Texts | None = None
    label_ignore: list[str] | None = None
    label_type: Literal["multi", "per_letter"] | None = None
    x: Text | None = None
    y: Text | None = None
    channels: Text = "ACGT"
    axes: list[Literal["record", "position", "channel"]] | None = None

    def problems(self) -> Iterator[str]:
        if self.y and not self.x:
            yield "`y` needs `x`."
        if self.label_type and not self.y:
            yield "`label_type` needs `y`."
        if self.axes and sorted(self.axes) != ["channel", "position", "record"]:
            yield "`axes` must name record, position and channel, once each."
        if -100 < self.context_label < 0:
            yield "`context_label` must be -100 or a class."
        if self.label_names and len(set(self.label_names)) < len(self.label_names):
            yield "`label_names` repeats a name."
        if letters := ALPHABETS.get(self.alphabet):
            read = [letters.letter_of.get(channel) for channel in self.channels]
            if None in read or len(set(read)) < len(read):
                yield f"`channels` must be distinct {letters.name} letters, such as ACGT."
            else:
                self.channels = "".join(map(str, read))

    def demand(self, files: list[InputFile], jobs: int, shard_size: int) -> Demand:
        size = sum(file.size for file in files)
        if all(file.path.endswith(".mat") for file in files) and size < 2e9:
            return Demand(min(12 * size, 2.5e9), size)  # it may be MATLAB 5, which is read whole
        share = UNPACKED * size / jobs
        return Demand(6 * min(share, shard_size), share)

    def for_extraction(self) -> Self:
        # The classes are stored as numbers, so renaming one needs no new extraction.
        numbers = self.label_names and list(map(str, range(len(self.label_names))))
        return replace(super().for_extraction(), label_names=numbers)

    @property
    def asks_for_labels(self) -> bool:
        return bool(self.y) or super().asks_for_labels

    @property
    def named_classes(self) -> int | None:
        """How many classes `label_names` names, if it is set."""
        return len(self.label_names) if self.label_names else None

    @property
    def has_record_labels(self) -> bool:
        return bool(self.y)

    @property
    def has_base_labels(self) -> bool:
        return self.x is None or super().has_base_labels


@dataclass(kw_only=True)
class EncodedKeys(DatasetKeys):
    """The keys of the formats that may be text in any encoding."""

    encoding: Text = "utf-8"

    def problems(self) -> Iterator[str]:
        try:
            "".encode(self.encoding)
            self.encoding = codecs.lookup(self.encoding).name
        except (LookupError, ValueError):
            yield f"the encoding '{self.encoding}' is not known. Try cp1252, latin-1 or utf-16."


@dataclass(kw_only=True)
class TableKeys(LabelCellKeys, EncodedKeys, name="table"):
    module = "seqmill.sources.table.reader"
    environment = "tables"

    sequence_column: Text | Texts = "sequence"
    id_column: str | None = None
    columns: Cells | None = None
    quoted: bool | None = None

    def problems(self) -> Iterator[str]:
        yield from EncodedKeys.problems(self)
        yield from LabelCellKeys.problems(self)
        self.sequence_column = in_lower_case(self.sequence_column)
        yield from self._problems_of_pairs()
        self.id_column = self.id_column and self.id_column.strip().lower()
        if self.columns:
            names = self.columns = [name.strip().lower() for name in self.columns]
            if len(set(filter(None, names))) < len(list(filter(None, names))):
                yield "`columns` repeats a name."
            for key, name in self.required_columns.items():
                if name not in names:
                    yield f"`columns` has no '{name}'. Give a column that name, or set `{key}`."

    def _problems_of_pairs(self) -> Iterator[str]:
        if len(set(columns := as_list(self.sequence_column))) not in range(len(columns), 3):
            yield "`sequence_column` is one column, or two different ones for pairs."
        if self.has_pairs and self.label_type == "per_letter":
            yield "a pair has no labels for each letter."
        if self.has_pairs and self.alphabet == "glycan":
            yield "pairs are for dna, protein and text, since a row has one glycan's features."

    @property
    def sequence_name(self) -> str:
        """The sequence's column or, of a pair, the first."""
        return as_list(self.sequence_column)[0]

    @property
    def has_pairs(self) -> bool:
        return len(as_list(self.sequence_column)) == 2

    @property
    def label_columns(self) -> list[str]:
        return ["label"] if self.label_column is None else super().label_columns

    @property
    def required_columns(self) -> dict[str, str]:
        """The columns that the table must have, by the config key that names each."""
        columns = {"sequence_column": self.sequence_name, "id_column": self.id_column}
        if self.has_pairs:
            columns["sequence_column[1]"] = self.sequence_column[1]
        if not self.join:  # or else another file may have them
            columns["label_column"] = (
                self.label_field if self.label_type or self.label_column else ""
            )
            columns |= {"label_mask": self.label_mask} | self.split.columns
        return {key: name for key, name in columns.items() if name}


@dataclass(kw_only=True)
class TextKeys(EncodedKeys, name="text"):
    module = "seqmill.sources.text"
    has_fields = False

    document: Literal["line", "paragraph", "file"] = "line"
    separator: Text | None = None

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.separator and self.states("document"):
            yield "give either `document` or `separator`, not both."


@dataclass(kw_only=True)
class PickleKeys(DatasetKeys, name="pickle"):
    module = "seqmill.sources.pickled"
    environment = "tables"

    sequence_field: str = "sequence"

    def problems(self) -> Iterator[str]:
        self.sequence_field = self.sequence_field.strip().lower()
        yield from ()

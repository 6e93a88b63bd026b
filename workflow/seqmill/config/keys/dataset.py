"""The keys that every dataset has, and what follows from them: its files and its splits."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from seqmill.base.demand import LONGEST_CHROMOSOME, UNPACKED, Demand
from seqmill.config.input_files import InputFile, Sample
from seqmill.config.keys.section import (
    ANY_ALPHABET,
    FILLED,
    AlphabetName,
    Cells,
    Name,
    Section,
    ShortForm,
    Text,
    Texts,
    as_list,
    in_lower_case,
    not_a_key,
)
from seqmill.config.keys.split import (
    TRAIN,
    LeakageAction,
    LeakageKeys,
    NameFile,
    NameList,
    SplitKeys,
)
from seqmill.labels.matching import LabelKeys
from seqmill.store.alphabets import RARE_RESIDUES, Alphabet, letters_of

SOURCES: dict[str, type["DatasetKeys"]] = {}  # by `format`

LabelPlace = Literal["sites", "stretches", "record"]
_ONLY_AN_ACTION = ShortForm(LeakageAction, lambda action: LeakageKeys(action=action))


@dataclass(kw_only=True)
class DatasetKeys(Section):
    """An entry of `datasets`. Each source subclasses it, and overrides what differs."""

    chosen_by = "format"
    choices = SOURCES
    module: ClassVar[str]  # which is a `sources.base.Source`
    alphabets: ClassVar[tuple[str, ...]] = ANY_ALPHABET
    environment: ClassVar[str] = "extract"  # in `envs/`
    divisible: ClassVar[bool] = False  # whether several jobs can share one file
    has_fields: ClassVar[bool] = True  # columns or header fields

    format: str
    alphabet: AlphabetName
    path: Text | Texts | Annotated[dict[Name, Texts], FILLED] | None = None
    split: SplitKeys = field(default_factory=SplitKeys)
    leakage: Annotated[LeakageKeys, _ONLY_AN_ACTION] = field(default_factory=LeakageKeys)
    rare_residues: Literal["replace", "keep"] = "replace"
    include: NameList | None = None
    exclude: list[Text] | NameFile | None = None
    on_error: Literal["fail", "skip"] = "fail"

    # Code that serves all formats reads these, and the formats that have them make them keys.
    label_column: str | Texts | None = not_a_key(None)
    label_type: str | None = not_a_key(None)
    label_names: list[str] | dict[str, list[str]] | None = not_a_key(None)
    label_mask: str | None = not_a_key(None)
    join: dict[str, str] = not_a_key({})
    label_ignore: list[str] | None = not_a_key(None)
    window: int | None = not_a_key(None)
    max_unknown: float | None = not_a_key(None)
    flank: int = not_a_key(0)
    soft_mask: bool = not_a_key(False)
    # What a sample sheet holds.
    sample_rows: list[Sample] = not_a_key([])
    sample_splits: list[str] = not_a_key([])

    def problems(self) -> Iterator[str]:
        """Yield a message for each mistake among the format's own keys, which it may also tidy."""
        yield from ()

    def demand(self, files: list[InputFile], jobs: int, shard_size: int) -> Demand:
        """Estimate what one job needs to extract these files, which `jobs` of them share."""
        symbols = UNPACKED * sum(file.size for file in files) / jobs
        longest_record = 0 if self.window else LONGEST_CHROMOSOME
        return Demand(4 * min(symbols, 2 * shard_size + longest_record), symbols)

    def for_extraction(self) -> Self:
        """Give a copy without the keys that no extraction job depends on."""
        return replace(self, path=None, sample_rows=[], leakage=LeakageKeys())

    @property
    def reader(self) -> tuple[str, str]:
        """The module that reads this dataset, and the conda environment that it needs."""
        return self.module, self.environment

    @property
    def letters(self) -> Alphabet | None:
        """How DNA or protein is read. Other alphabets have None."""
        return letters_of(self.alphabet, RARE_RESIDUES * (self.rare_residues == "keep"))

    @property
    def sources(self) -> dict[str, list[str]]:
        """The paths and globs by split: a lone path gives `{"train": [path]}`.

        Their records go to that split unless the key `split` moves them.
        """
        path = self.path or [glob.escape(sample.path) for sample in self.sample_rows]
        if isinstance(path, dict):
            return path
        return {TRAIN: [path] if isinstance(path, str) else path}

    @property
    def splits(self) -> dict[str, str]:
        """Each split, with the key in `sources` that its records come from.

        With `split: {fractions: {test: 0.1}}`, that is `{"train": "train", "test": "train"}`.
        """
        split = self.split
        divided = [*self.stated_splits, *split.fractions, *split.records, *split.tail]
        from_train = dict.fromkeys([TRAIN, *divided] if divided else [], TRAIN)
        return from_train | {source: source for source in self.sources}

    @property
    def stated_splits(self) -> list[str]:
        """The splits that the input itself names, in its fields or in a sample sheet."""
        return list(dict.fromkeys([*(self.split.values or self.sample_splits), *self.split.where]))

    @property
    def held_out(self) -> list[str]:
        """The splits other than `train`."""
        return sorted(self.splits.keys() - {TRAIN})

    @property
    def staged_splits(self) -> list[str]:
        """The splits whose records wait in `staged/` until those that leak are dropped."""
        return self.held_out if self.leakage.action == "drop" else self.split.drawn

    @property
    def name_lists(self) -> dict[str, NameList]:
        """The lists of record names by config key, such as `split.records.test`."""
        lists = {"include": self.include, "exclude": self.exclude}
        lists |= {f"split.records.{split}": names for split, names in self.split.records.items()}
        return {key: names for key, names in lists.items() if names}

    @property
    def name_files(self) -> list[str]:
        """The files that hold lists of record names."""
        lists = (names for names in self.name_lists.values() if isinstance(names, NameFile))
        return [str(Path(names.file).expanduser()) for names in lists]

    @property
    def side_files(self) -> list[str]:
        """The files that are read beside each of those under `path`, such as an annotation."""
        return list(self.join.values())

    @property
    def label_field(self) -> str:
        """The first column or header field that may hold labels, or "" for none."""
        return next(iter(self.label_columns), "")

    @property
    def label_columns(self) -> list[str]:
        return as_list(self.label_column)

    @property
    def label_keys(self) -> LabelKeys:
        """`label_names` and `label_ignore`, and with several columns the names of each."""
        names, columns = self.label_names, self.label_columns
        if len(columns) < 2:
            return LabelKeys(
                names.get(columns[0]) if isinstance(names, dict) else names, self.label_ignore
            )
        by_column = [names.get(column) if isinstance(names, dict) else names for column in columns]
        return LabelKeys(None, self.label_ignore, columns, by_column)

    @property
    def has_pairs(self) -> bool:
        """Whether its records come in twos, each the first and the second sequence of a row."""
        return False

    @property
    def asks_for_labels(self) -> bool:
        """Whether the config asks for labels. A table that just has the column does not count."""
        return any((self.label_column, self.label_type, self.label_names, self.label_ignore))

    @property
    def has_record_labels(self) -> bool:
        """Whether each record has a label that comes from no `label_field`."""
        return False

    @property
    def has_base_labels(self) -> bool:
        """Whether the records may have a label on each base."""
        return self.label_type == "per_letter"

    @property
    def genome_labels(self) -> LabelPlace | None:
        """What a genome's `labels` mark, if there are any."""
        return None

    @property
    def class_names(self) -> list[str] | None:
        """The classes that the config names, in order."""
        return self.label_keys.names

    @property
    def track_names(self) -> list[str]:
        return []

    @property
    def threads(self) -> int:
        """How many threads a job that reads it can use."""
        return 1

    @property
    def records_together(self) -> int:
        """How many records in a row are alleles, strands or partners, and are dropped together."""
        return 1 + self.has_pairs


@dataclass(kw_only=True)
class LabelCellKeys(DatasetKeys):
    """The keys of the formats whose labels are cells of text."""

    label_column: str | Texts | None = None
    label_type: Literal["class", "number", "multi", "per_letter"] | None = None
    label_names: Cells | Annotated[dict[Text, Cells], FILLED] | None = None
    label_ignore: list[str] | None = None
    label_mask: Text | None = None
    join: Annotated[dict[Text, Text], FILLED] = field(default_factory=dict)

    def problems(self) -> Iterator[str]:
        self.label_column = in_lower_case(self.label_column)
        self.label_mask = self.label_mask and self.label_mask.strip().lower()
        self.join = {name.strip().lower(): path for name, path in self.join.items()}
        for key in ("label_type", "label_names", "label_ignore"):
            if getattr(self, key) and not self.label_field:
                yield f"`{key}` needs `label_column`."
        if self.label_mask and self.label_type != "per_letter":
            yield "`label_mask` needs `label_type: per_letter`."
        if len(columns := self.label_columns) > 1 and self.label_type in ("multi", "per_letter"):
            yield f"`label_type: {self.label_type}` takes one `label_column`."
        if len(set(columns)) < len(columns):
            yield "`label_column` repeats a name."
        self.label_ignore = self.label_ignore and [cell.strip() for cell in self.label_ignore]
        if isinstance(self.label_names, dict):
            self.label_names = {k.strip().lower(): v for k, v in self.label_names.items()}
            for column in sorted(self.label_names.keys() - set(columns)):
                yield f"`label_names` has '{column}', which `label_column` does not list."
        by_column = (
            self.label_names if isinstance(self.label_names, dict) else {"": self.label_names}
        )
        for names in filter(None, by_column.values()):
            names[:] = map(str.strip, names)
            yield from self._problems_of_names(names)

    def _problems_of_names(self, names: list[str]) -> Iterator[str]:
        if self.label_type == "number":
            yield "`label_names` is for classes, and `label_type: number` has none."
        if len(set(names)) < len(names):
            yield "`label_names` repeats a name."
        if "" in names:
            yield "`label_names` has an empty name."
        if both := sorted(set(names).intersection(self.label_ignore or [])):
            yield f"{both[0]!r} is in both `label_names` and `label_ignore`."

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
    label_column: str | None = not_a_key(None)
    label_type: str | None = not_a_key(None)
    label_names: list[str] | None = not_a_key(None)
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
        return []

    @property
    def label_field(self) -> str:
        """The column or header field that may hold labels, or "" for none."""
        return self.label_column or ""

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
        return self.label_names

    @property
    def track_names(self) -> list[str]:
        return []

    @property
    def threads(self) -> int:
        """How many threads a job that reads it can use."""
        return 1

    @property
    def records_together(self) -> int:
        """How many records in a row are alleles or strands of one, and are dropped together."""
        return 1


@dataclass(kw_only=True)
class LabelCellKeys(DatasetKeys):
    """The keys of the formats whose labels are cells of text."""

    label_column: str | None = None
    label_type: Literal["class", "number", "multi", "per_letter"] | None = None
    label_names: Cells | None = None
    label_ignore: list[str] | None = None

    def problems(self) -> Iterator[str]:
        self.label_column = self.label_column and self.label_column.strip().lower()
        for key in ("label_type", "label_names", "label_ignore"):
            if getattr(self, key) and not self.label_field:
                yield f"`{key}` needs `label_column`."
        self.label_names = self.label_names and [cell.strip() for cell in self.label_names]
        self.label_ignore = self.label_ignore and [cell.strip() for cell in self.label_ignore]
        names = self.label_names or []
        if names and self.label_type == "number":
            yield "`label_names` is for classes, and `label_type: number` has none."
        if len(set(names)) < len(names):
            yield "`label_names` repeats a name."
        if "" in names:
            yield "`label_names` has an empty name."
        if both := sorted(set(names).intersection(self.label_ignore or [])):
            yield f"{both[0]!r} is in both `label_names` and `label_ignore`."

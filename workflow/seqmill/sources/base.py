"""The types that pass between a source and the extraction that drives it."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, Generic, Protocol, TypeVar, cast

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.progress import Progress
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.store.records import Records

LARGEST_BATCH = 1 << 21  # symbols; small enough for its scratch arrays to stay in the cache
LONGEST_RECORD = 1_000_000_000  # letters; a record is held whole
LONGEST_TEXT = 200_000_000  # characters in one document or cell

Keys = TypeVar("Keys", bound=DatasetKeys, covariant=True)


class BadRecord(SeqmillError):
    """A fault in one record, raised where its file and place are not known."""


@dataclass(frozen=True)
class Windows:
    """Where a batch's records came from, if the source cut them from longer ones."""

    names: list[str]  # of the longer records, which `include`, `exclude` and `split` match
    numbers: Array  # of the longer records, within the file
    starts: Array
    digests: list[bytes] | None  # the longer records' SHA-256, where `fractions` needs it
    flank: int = 0  # bases of context on each side of a window
    both_strands: bool = False  # whether every second window is the one before, reversed
    together: int = 1  # each run of this many windows is kept or left out as a whole
    regions: list[str] | None = None  # the names of the transcripts or the like that were cut


@dataclass(frozen=True)
class Batch:
    """Records that a source has read, with their faults and what decides their splits."""

    records: Records
    place: Callable[[int], str]  # how a message names record i within its file
    faults: dict[int, str] = field(default_factory=dict)  # why record i is bad
    windows: Windows | None = None
    splits: list[str] | None = None  # of each record, where the file itself decides them
    label_type: str | None = None  # of `records.label_text`
    groups: list[str] | None = None  # of each record, from `split.groups.column`
    are_pairs: bool = False  # whether records 0 and 1 are one row's sequences, 2 and 3, and so on
    # Gives `records.metadata` without these fields, where that is quicker than parsing it whole.
    metadata_without: Callable[[Collection[str]], Ragged] | None = None


@dataclass
class ReadState(Generic[Keys]):
    """One extraction job's settings, with its counts and the records that it skipped."""

    options: Keys
    batch_size: int
    progress: Progress
    source: str  # the key of `path` that the files stand under
    several_files: bool  # whether there are several under that key
    several_sources: bool = False  # whether `path` has other keys, whose files may have labels
    files_at_least: int = 1  # under that key
    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)  # such as the number of classes
    # For a source that must know before it cuts a FASTA record: whether the config keeps it.
    wants: Callable[[str], bool] = lambda name: True
    split_of: Callable[[str], str] = lambda name: ""  # and which split `split.records` gives it
    threads: int = 1
    gc_content: dict[str, list[int]] = field(default_factory=dict)  # of regions and background
    chromosome_names: dict[str, Any] = field(default_factory=dict)  # see `chromosome_names.py`
    cache: dict[str, Any] = field(default_factory=dict)  # what the job's files share

    def uncounted(self) -> "ReadState[Keys]":
        """Return a state for reading a file again, whose counts and bad records are ignored."""
        options = replace(self.options, on_error="skip")
        progress = Progress("bytes read again", self.progress.total)
        return ReadState(
            options,
            self.batch_size,
            progress,
            self.source,
            self.several_files,
            self.several_sources,
            cache={key: self.cache[key] for key in self.cache.keys() & {"join"}},
        )

    def reject(self, infile: InputFile, place: str, reason: str) -> None:
        """Stop at a bad record, or list it if the dataset says `on_error: skip`."""
        if self.options.on_error != "skip":
            raise SeqmillError(f"{infile.path}, {place}: {reason}")
        self.skipped.append(f"{infile.name}, {place}: {reason}")


class Source(Protocol):
    """The module that a `DatasetKeys` class names. Its functions get keys of that class."""

    def read(self, infile: InputFile, state: ReadState[DatasetKeys]) -> Iterator[Batch]:
        """Yield a file's records, with their letters as they are in the file."""


class DivisibleSource(Source, Protocol):
    """A source whose rows can be read in any order, as its keys' `divisible` says."""

    def divide(
        self, files: list[InputFile], options: DatasetKeys, shard_size: int
    ) -> list[list[InputFile]]:
        """Cut the files into parts of about one shard each, so that several jobs can share one."""


def source_of(dataset: DatasetKeys) -> Source:
    """Import the module that reads a dataset."""
    return cast(Source, import_module(dataset.reader[0]))


def as_text(value: Any) -> str:
    """Return a cell's value as the text that was typed: 7.0 gives `"7"`, and NaN or None `""`.

    Spreadsheets and data frames keep 7 as 7.0, and an empty cell as NaN.
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

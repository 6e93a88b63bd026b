"""What every job has."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from seqmill.base.demand import Demand
from seqmill.base.typed_json import Typed, to_json
from seqmill.config.model import Config
from seqmill.store.indexes import Index
from seqmill.store.receipts import Origin
from seqmill.store.result_paths import ResultPaths

Value = TypeVar("Value")
IndexOf = Callable[[str, str], Index]  # gives the record index of a dataset's split

STEPS: dict[str, type["Job"]] = {}


def at_start(default: Value) -> Value:
    """Declare a field that is set only as the job starts, and that no rerun follows from."""
    return field(default=default, compare=False)


@dataclass(frozen=True, kw_only=True)
class Job(Typed):
    """One run of a step. It runs again when a field changes, so it has only those that it needs.

    Raise `version` when the step gives other bytes for the same input and fields, and only then.
    `tests/unit/test_step_versions.py` fails until you do.
    """

    step: ClassVar[str]
    version: ClassVar[int] = 1
    wildcards: ClassVar[str] = ""  # the fields that tell its jobs apart, as in its rule
    title: ClassVar[str]  # what it makes, for users. It may use the wildcards.

    paths: ResultPaths = at_start(ResultPaths("."))
    # Of the user's files that it reads. It stops if one changes during the run.
    signatures: dict[str, str] = field(default_factory=dict)

    def __init_subclass__(cls, step: str = "") -> None:
        super().__init_subclass__()
        if step:
            cls.step, STEPS[step] = step, cls

    @classmethod
    def key_pattern(cls) -> str:
        """Give the pattern of `key`, which names its receipt and log too."""
        return f"{cls.step}/{cls.wildcards or cls.step}"

    @classmethod
    def late_fields(cls) -> dict[str, Any]:
        """Give the type of each `at_start` field that the command line may set."""
        return {f.name: f.type for f in fields(cls) if not f.compare and f.name != "paths"}

    @classmethod
    def planned_key(cls, wildcards: Mapping[str, str]) -> str:
        """Give the key under which a job is planned, such as `encode/genome,train,{shard}`."""
        unknown = {name: f"{{{name}}}" for name in cls.late_fields()}
        return cls.key_pattern().format_map({**wildcards, **unknown})

    def started(self, values: Mapping[str, str]) -> Self:
        """Give a copy with the `at_start` fields that are among these values."""
        types = self.late_fields()
        return replace(
            self, **{name: types[name](values[name]) for name in types if name in values}
        )

    @property
    def key(self) -> str:
        """Its name among all jobs, such as `encode/genome,train,00000-00003`."""
        return self.key_pattern().format_map(vars(self))

    @property
    def receipt(self) -> Path:
        return Path(self.paths.receipt(self.key))

    @property
    def outdir(self) -> Path:
        return Path(self.paths.outdir)

    @property
    def origin(self) -> Origin:
        return Origin(hashlib.sha256(to_json(self).encode()).hexdigest()[:16], self.version)

    def inputs(self) -> Iterable[str]:
        """Give the files that it waits for, as far as the config tells them."""
        return ()

    def shard_inputs(self, index_of: IndexOf) -> Iterable[str]:
        """Give the further files that it waits for, which only the record indexes tell."""
        return ()

    def writes(self, config: Config) -> Iterable[str]:
        """Give every path that it may write to. A file's name may hold wildcards."""
        return ()

    def demand(self, config: Config) -> Demand:
        """Estimate its memory and time. Raise `FileNotFoundError` for an input yet to be made."""
        return Demand()

    def modules(self, config: Config) -> Iterable[str]:
        """Give the modules that its step imports by name, for the fork server to load early."""
        return ()


def shard_names(index: Index) -> list[str]:
    """Give the shards that an index lists, as the wildcard `shard` names them."""
    return [Path(shard["file"]).stem for shard in index["shards"]]


def size_of(path: str | Path) -> int:
    return Path(path).stat().st_size

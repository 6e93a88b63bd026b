"""A dataset's keys `split` and `leakage`."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from seqmill.config.keys.section import (
    FILLED,
    Cells,
    Name,
    PositiveShare,
    Section,
    Seed,
    Text,
    Texts,
    as_list,
)

TRAIN = "train"


@dataclass(kw_only=True)
class NameFile(Section):
    """A file with one record's name per line."""

    file: Text


NameList = Texts | NameFile  # in a list, globs are allowed too
Shares = Annotated[dict[Name, PositiveShare], FILLED]
Conditions = Annotated[dict[Text, Cells], FILLED]  # the values that each field may have
LeakageAction = Literal["report", "drop", "ignore"]


@dataclass(kw_only=True)
class GroupKeys(Section):
    column: Text | Texts | None = None
    file: Text | None = None
    identity: PositiveShare | None = None
    coverage: PositiveShare = 0.8


@dataclass(kw_only=True)
class SplitKeys(Section):
    fractions: Shares = field(default_factory=dict)
    seed: Seed = 0
    records: Annotated[dict[Name, NameList], FILLED] = field(default_factory=dict)
    where: Annotated[dict[Name, Conditions], FILLED] = field(default_factory=dict)
    column: str | None = None
    values: Annotated[dict[Name, Cells], FILLED] = field(default_factory=dict)
    tail: Shares = field(default_factory=dict)
    groups: GroupKeys | None = None

    @property
    def drawn(self) -> list[str]:
        """The held-out splits whose records seqmill chooses, by `fractions`."""
        return sorted(self.fractions.keys() - {TRAIN})

    @property
    def group_columns(self) -> list[str]:
        """The column with each record's group or, for pairs, maybe one for each partner."""
        return as_list(self.groups.column) if self.groups else []

    @property
    def identity(self) -> float | None:
        return self.groups.identity if self.groups else None

    @property
    def columns(self) -> dict[str, str]:
        """The columns or header fields that decide a record's split, by config key."""
        columns = {"split.column": self.column}
        columns |= dict(
            zip(("split.groups.column", "split.groups.column[1]"), self.group_columns, strict=False)
        )
        for split, conditions in self.where.items():
            columns |= {f"split.where.{split}.{name}": name for name in conditions}
        return {key: name for key, name in columns.items() if name}


@dataclass(kw_only=True)
class LeakageKeys(Section):
    """Unset keys stay None, since their defaults differ between drawn and named splits."""

    action: LeakageAction | None = None
    threshold: PositiveShare | None = None

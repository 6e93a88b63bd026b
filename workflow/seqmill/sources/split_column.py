"""The columns, or fields of a header, that say which split or group a record belongs to."""

from collections.abc import Mapping
from typing import Any

from seqmill.base.errors import comma_list, warn
from seqmill.config.datasets import TRAIN, groups
from seqmill.data.labels.cells import MISSING
from seqmill.sources.base import BadRecord, InputFile, ReadState, as_text

TRAINING_WORDS = {"train", "training"}
HELD_OUT_WORDS = {"test", "testing", "valid", "validation", "val", "dev", "eval", "holdout"}
MOST_SPLIT_VALUES = 10
MOST_WATCHED_COLUMNS = 1000


class SplitColumn:
    """Applies `split.column` to one file, and watches for any other column that looks like it."""

    def __init__(self, infile: InputFile, state: ReadState) -> None:
        split = state.options["split"] or {}
        self._infile = infile
        self._source = state.source
        self.name: str | None = split.get("column")
        self.group_name: str | None = groups(state.options).get("column")
        listed = split["values"].items() if self.name else ()
        self._split_of: dict[str, str] = {
            _key(value): name for name, values in listed for value in values
        }
        self._watched: dict[str, set[str]] = {}  # columns with few values so far
        self._ruled_out = {self.name or ""}

    def split_of(self, fields: Mapping[str, Any]) -> str | None:
        """Give a record's split, or None without `split.column`. Raises `BadRecord`."""
        if not self._ruled_out.issuperset(fields):
            self._watch(fields)
        if not self.name:
            return None
        value = as_text(fields.get(self.name))
        if (split := self._split_of.get(_key(value))) is None:
            found = f"is {value[:40]!r}" if value.strip() else "is empty or missing"
            raise BadRecord(
                f"`{self.name}` {found}, which `split.values` does not list. It has "
                f"{comma_list(map(repr, self._split_of))}."
            )
        return split

    def group_of(self, fields: Mapping[str, Any]) -> str:
        """Give a record's group, or "" without `split.groups.column`. Raises `BadRecord`."""
        if not self.group_name:
            return ""
        if not (group := _key(as_text(fields.get(self.group_name)))):
            others = f" It has: {comma_list(fields)}." * (self.group_name not in fields)
            raise BadRecord(
                f"`{self.group_name}` is empty or missing, so this record has no group."
                + others * bool(fields)
            )
        return group

    def warn_of_unused_split(self) -> None:
        for name, seen in self._watched.items():
            values = set(map(_key, seen)) - MISSING
            if self.name and values <= self._split_of.keys():  # it may just repeat that column
                continue
            mixed = values & TRAINING_WORDS and values & HELD_OUT_WORDS
            if mixed or (values and values <= HELD_OUT_WORDS and self._source == TRAIN):
                warn(
                    f"{self._infile.path}: `{name}` looks like a split, with the values "
                    f"{comma_list(sorted(values))}, but is not used as one. To use it, set "
                    f"`split: {{column: {name}}}`."
                )

    def _watch(self, fields: Mapping[str, Any]) -> None:
        for name in fields.keys() - self._ruled_out:
            if name in self._watched or len(self._watched) < MOST_WATCHED_COLUMNS:
                seen = self._watched.setdefault(name, set())
                seen.add(value[:20] if isinstance(value := fields[name], str) else "")
                if len(seen) > MOST_SPLIT_VALUES:
                    del self._watched[name]
                    self._ruled_out.add(name)


def _key(value: str) -> str:
    return value.strip().casefold()

"""The columns, or fields of a header, that say which split or group a record belongs to."""

import re
from collections.abc import Mapping
from typing import Any

from seqmill.base.errors import comma_list
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.split import TRAIN
from seqmill.config.yaml_line import yaml_line
from seqmill.sources.base import BadRecord, as_text

TRUE_CELLS = frozenset({"true", "1", "yes", "t", "y", "x"})
FALSE_CELLS = frozenset({"false", "0", "no", "f", "n"})
EMPTY_CELLS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."})
_SPELLINGS = {"true": TRUE_CELLS, "false": FALSE_CELLS | EMPTY_CELLS}
_WHOLE_NUMBER = re.compile(r"-?\d+\.0+")


def cell_key(value: Any) -> str:
    """Give the text by which `split.where` compares a cell: `" Test"` is `test`, `1.0` is `1`."""
    text = as_text(value).strip().casefold()
    return text.partition(".")[0] if text.endswith("0") and _WHOLE_NUMBER.fullmatch(text) else text


def matching_cells(values: list[str]) -> set[str]:
    """Give the `cell_key` of each cell that these values of `split.where` match."""
    return {cell for key in map(cell_key, values) for cell in _SPELLINGS.get(key, [key])}


class SplitColumn:
    """Applies `split.column`, `split.where` and `split.groups.column` to records' fields."""

    def __init__(self, dataset: DatasetKeys) -> None:
        split = dataset.split
        self._column = split.column
        self._group_names = split.group_columns
        self.group_name = next(iter(self._group_names), None)
        self._values = split.values
        self._split_of = {_key(v): name for name, values in self._values.items() for v in values}
        self._where = {
            name: [(field, matching_cells(values)) for field, values in fields.items()]
            for name, fields in split.where.items()
        }
        self.decides_splits = bool(self._column or self._where)
        self.split_fields = [
            name for key, name in split.columns.items() if "groups" not in key.split(".")[1]
        ]

    def split_of(self, fields: Mapping[str, Any]) -> str | None:
        """Give a record's split, or None if no field decides it. Raises `BadRecord`."""
        if not self.decides_splits:
            return None
        split = self._by_column(self._column, fields) if self._column else TRAIN
        return self._by_where(fields) if split == TRAIN and self._where else split

    def group_of(self, fields: Mapping[str, Any], is_second: bool = False) -> str:
        """Give a record's group, or "" without `split.groups.column`. Raises `BadRecord`."""
        if not self._group_names:
            return ""
        name = self._group_names[-is_second]
        if not (group := _key(as_text(fields.get(name)))):
            others = f" It has: {comma_list(fields)}." * (name not in fields)
            raise BadRecord(
                f"`{name}` is empty or missing, so this record has no group."
                + others * bool(fields)
            )
        return group

    def _by_column(self, column: str, fields: Mapping[str, Any]) -> str:
        value = as_text(fields.get(column))
        if (split := self._split_of.get(_key(value))) is None:
            found = f"is {value[:40]!r}" if value.strip() else "is empty or missing"
            name = re.sub(r"\W", "_", _key(value)[:40]) or TRAIN
            values = self._values | {name: [*self._values.get(name, []), _key(value)]}
            raise BadRecord(
                f"`{column}` {found}, which `split.values` does not list. Add it to a split, as in "
                f"`{yaml_line('values', values)}`."
            )
        return split

    def _by_where(self, fields: Mapping[str, Any]) -> str:
        matched = [
            split
            for split, conditions in self._where.items()
            if all(cell_key(fields.get(field)) in cells for field, cells in conditions)
        ]
        if len(matched) > 1:
            raise BadRecord(
                f"`split.where` puts this record in both {matched[0]} and {matched[1]}: "
                f"{self._describe(fields)}. Add a field that tells them apart to one of the two."
            )
        if not matched and TRAIN in self._where:
            raise BadRecord(
                f"`split.where` puts this record in no split: {self._describe(fields)}. Leave "
                f"{TRAIN} out of `split.where` to give it the rest, or set `on_error: skip`."
            )
        return matched[0] if matched else TRAIN

    def _describe(self, fields: Mapping[str, Any]) -> str:
        names = sorted({field for conditions in self._where.values() for field, _ in conditions})
        return ", ".join(f"`{name}` is {as_text(fields.get(name))[:40]!r}" for name in names)


def _key(value: str) -> str:
    return value.strip().casefold()

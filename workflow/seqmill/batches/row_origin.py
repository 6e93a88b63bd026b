"""Letting a collator tell which split a row came from, and where in it.

A `DataLoader` hands it `UnreadRows`, which say so themselves. But `Trainer` by default hands it new
dicts with only the keys that the model takes. So the origin also travels with `input_ids`: a plain
array, whose `base` holds the origin as an attribute.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.rows.build import Row
from seqmill.rows.opened_split import OpenedSplit

AnyRow = Mapping[str, Any]


class Origin(NamedTuple):
    split: OpenedSplit
    position: int
    length: int  # of the row as it is stored


class _Owner(np.ndarray[Any, Any]):
    origin: Origin


def with_origin(row: Row, split: OpenedSplit, position: int) -> Row:
    """Give a row ids that remember where it lies. Slices of them do too, and copies don't."""
    ids = row["input_ids"]
    owner = _Owner(ids.shape, ids.dtype)
    owner[:], owner.origin = ids, Origin(split, position, len(ids))
    row["input_ids"] = owner.view(np.ndarray)
    return row


def origin_of(row: AnyRow) -> Origin | None:
    owner = row["input_ids"]
    while owner is not None and not isinstance(owner, _Owner):
        owner = getattr(owner, "base", None)
    return getattr(owner, "origin", None)


def read_rows(split: OpenedSplit, positions: Array) -> list[Row]:
    rows = zip(split.read_many(positions), positions.tolist(), strict=True)
    return [with_origin(row, split, position) for row, position in rows]


class UnreadRows(list[Any]):
    """A list of rows that are read only once something looks at them.

    seqmill's collator never does, and reads only the keys that it needs. Other collators need a
    true list of true dicts.
    """

    def __init__(self, split: OpenedSplit, positions: Array) -> None:
        super().__init__([NotImplemented] * len(positions))
        self.split, self.positions, self.is_unread = split, positions, True

    def __reduce_ex__(self, protocol: Any) -> tuple[type, tuple[list[Row]]]:
        return list, (list(self),)

    def __radd__(self, other: list[Any]) -> list[Any]:
        return other + list(self)


def _reading_first(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        for rows in arguments:
            if isinstance(rows, UnreadRows) and rows.is_unread:
                list.__init__(rows, read_rows(rows.split, rows.positions))
                rows.is_unread = False
        return method(*arguments, **keywords)

    return call


for _name, _method in vars(list).items():
    if callable(_method) and _name not in (
        "__new__",
        "__init__",
        "__len__",
        "__getattribute__",
        "__class_getitem__",
    ):
        setattr(UnreadRows, _name, _reading_first(_method))

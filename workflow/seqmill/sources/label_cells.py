"""Checking each label cell against its `label_type` and its sequence, as a file is read."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np

from seqmill.base.arrays import IGNORE
from seqmill.base.errors import SeqmillError, comma_list, count_of
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.labels import cells as shapes
from seqmill.labels.cells import COLUMN_END, GROUPED_NUMBER, ITEM_END, NO_LABEL, NUMBER, VECTOR
from seqmill.labels.matching import CellMatcher, LabelKeys
from seqmill.sources.base import BadRecord, as_text

CACHED_CELLS = 4096
LISTS = (list, tuple, np.ndarray)
UNLABELLED_FILE = object()  # stands for the label of a record whose file has none
_DIGITS = bytes(range(48, 58)).ljust(256, b" ")  # from a number below 10 to its digit
_DECIMAL_COMMA = re.compile(r"\d,\d+[\s;|]+[-+]?\d|\d[\s;|]+[-+]?\d+,\d")


_LACKING = object()  # stands for a field that a record should have


@dataclass
class _Several:
    cells: list[Any]  # one for each label column


@dataclass
class _Masked:
    label: Any
    mask: Any


class UndecidedLabel(SeqmillError):
    """Labels whose meaning is ambiguous. No one record is at fault, so it is never skipped."""


class LabelCells:
    """Turns one file's label cells into the text that `seqmill.labels.cells` describes."""

    def __init__(self, options: DatasetKeys, keys: LabelKeys | None = None) -> None:
        self._options, self._keys = options, keys or options.label_keys
        self._columns = {c: LabelCells(options, own) for c, own in self._keys.by_column().items()}
        self.label_type: str | None = options.label_type
        # Where the first row may yet be left out, the kept ones are compared at encoding instead.
        self._first_row_counts = options.on_error == "fail" and not options.name_lists
        self._lone_item: str | None = None  # a long cell that was taken for a letter's one item
        self._first_form: tuple[int | None, str] | None = None  # a vector's length, and the cell
        self._first_words: set[str] = set()  # those of that cell, if it is no vector
        self._compact_seen = False
        matcher = CellMatcher(self._keys)
        self._name_of = lru_cache(CACHED_CELLS)(matcher.name_of)
        self._ignores = lru_cache(CACHED_CELLS)(matcher.ignores)
        self._known_items = {str(IGNORE), f"{IGNORE}.0"}  # of labels for each letter
        self._names_with_separators = [
            "",
            *filter(shapes.ITEM_SEPARATOR.search, self._keys.names or []),
        ]
        self._numbers_are_names = any(map(NUMBER.fullmatch, self._keys.names or []))

    def value_of(self, fields: Mapping[str, Any], field: str) -> Any:
        """Give a record's label as `stored` takes it: its `field`, or all that the label needs."""
        if self._columns:
            spellings = [field, *self._keys.columns[1:]]
            return _Several(
                [fields.get(name, _LACKING if field in fields else "") for name in spellings]
            )
        value = "" if fields.get(field) is None else fields[field]
        mask = self._options.label_mask
        return (
            _Masked(value, "" if (flags := fields.get(mask, _LACKING)) is None else flags)
            if mask and field in fields
            else value
        )

    def stored(self, value: Any, sequence: bytes, stop_dropped: bool = False) -> str:
        """Check a label cell and return its stored form. Raises `BadRecord` or `UndecidedLabel`.

        `stop_dropped` says that a final `*` was taken off the sequence.
        """
        if value is UNLABELLED_FILE:
            return NO_LABEL if self.label_type == "multi" else ""
        if isinstance(value, _Several):
            return COLUMN_END.join(map(self._of_column, self._columns, value.cells))
        value, mask = (value.label, value.mask) if isinstance(value, _Masked) else (value, None)
        if isinstance(value, dict):
            raise BadRecord("a label must be a number, a word or a list, but is a dict.")
        cell = (
            value if isinstance(value, LISTS) else shapes.with_plain_minus(as_text(value).strip())
        )
        if self.label_type == "per_letter":
            return self._per_letter(cell, sequence, stop_dropped, mask)
        if self.label_type == "multi":
            return self._multi(cell)
        if not isinstance(cell, str):
            raise BadRecord(f"the label {_shown(cell)} is a list, which takes {_FOR_LISTS}.")
        if not cell or (self._keys.ignore and self._ignores(cell)):
            return ""
        if self._keys.names:
            return self._name_of(cell) or self._refuse_unnamed(cell)
        if self.label_type == "number" and not shapes.is_number_or_missing(cell):
            raise BadRecord(
                f"the label {_shown(cell)} is no number, as `label_type` asks. If it means that "
                f"there is none, set {self._keys.ignoring([cell[:100]])}."
            )
        if self.label_type is None and len(cell) > 2 and _is_vector(cell):
            raise UndecidedLabel(f"the label {_shown(cell)} holds several numbers. {SET_THE_TYPE}")
        return cell

    def _of_column(self, column: str, cell: Any) -> str:
        if cell is _LACKING:
            raise UndecidedLabel(f"it has no '{column}', which `label_column` lists.")
        try:
            return self._columns[column].stored(cell, b"").replace(COLUMN_END, " ")
        except BadRecord as error:
            raise BadRecord(f"in the column '{column}', {error}") from None

    def _unmasked(self, items: str | list[str], mask: Any, stop_dropped: bool) -> str | list[str]:
        """Replace with -100 each item whose letter has a 0 in the mask."""
        if mask is _LACKING:
            raise BadRecord(f"it has no `{self._options.label_mask}`, which `label_mask` names.")
        cell = mask if isinstance(mask, LISTS) else as_text(mask).strip()
        flags = (
            _list_items(cell)
            if isinstance(cell, LISTS)
            else cell
            if cell.isdigit()
            else shapes.split_items(cell)
        )
        flags = flags[: len(items)] if stop_dropped and len(flags) == len(items) + 1 else flags
        if len(flags) != len(items) or not set(flags) <= {"0", "1"}:
            raise BadRecord(
                f"the mask {_shown(cell)} must have a 0 or 1 for each of the sequence's "
                f"{count_of(len(items), 'letter')}, but has {count_of(len(flags), 'item')}."
                + " A number loses its leading zeros, so store the column as text."
                * isinstance(mask, int | float)
            )
        if "0" not in flags:
            return items
        return [
            item if flag == "1" else str(IGNORE) for item, flag in zip(items, flags, strict=True)
        ]

    def _refuse_unnamed(self, cell: str) -> NoReturn:
        several = self.label_type is None and (len(cell) > 20 or shapes.ITEM_SEPARATOR.search(cell))
        raise BadRecord(
            f"the label {_shown(cell)} is none of `label_names`, which are "
            f"{comma_list(self._keys.names or [])}. If it is a class, add it there. If it means "
            f"that there is none, set {self._keys.ignoring([cell[:100]])}."
            + " If it holds several labels, set `label_type`."
            * bool(several)
        )

    def _per_letter(self, cell: Any, sequence: bytes, stop_dropped: bool, mask: Any) -> str:
        text = None if sequence.isascii() else sequence.decode()
        letters = len(text or sequence)
        items = self._letter_items(cell, letters)
        if stop_dropped and len(items) == letters + 1:
            items = items[:-1]
        whole = cell if isinstance(cell, str) else None if len(cell) else ""
        is_mark = whole is not None and (
            len(items) != letters or whole.lower() in shapes.NOT_AVAILABLE
        )
        if is_mark and self._keys.ignore and self._ignores(whole):
            return ""
        if len(items) != letters:
            digits = isinstance(cell, str) and cell.isdigit() and len(items) < letters
            raise BadRecord(
                f"the label {_shown(cell)} has {count_of(len(items), 'item')}, but the "
                f"sequence has {count_of(letters, 'letter')}."
                + " A number loses its leading zeros, so store the column as text." * digits
                + f" If it means no label, set {self._keys.ignoring([whole or ''])}."
                * (whole is not None and whole.lower() in shapes.MISSING | shapes.NO_LABEL_MARKS)
            )
        if mask is not None:
            items = self._unmasked(items, mask, stop_dropped)
        if text:
            items = [item for item, c in zip(items, text, strict=True) for _ in c.encode()]
        joined = items if isinstance(items, str) else "".join(items)
        if not isinstance(items, str) and not all(items):
            raise BadRecord(f"the label {_shown(cell)} has an empty item.")
        if ITEM_END in joined:
            raise BadRecord(f"the label {_shown(cell)} holds a control character.")
        if self._keys.names:
            for item in sorted(set(items) - self._known_items):
                if not (self._ignores(item) or self._name_of(item)):
                    self._refuse_unnamed(item)
                self._known_items.add(item)
        compact = len(joined) == len(sequence) and joined.isascii()
        return joined if compact else ITEM_END.join(items) + ITEM_END

    def _letter_items(self, cell: Any, letters: int) -> str | list[str]:
        """Split a cell into its items. Items of one character stay a string, which is faster."""
        if not isinstance(cell, str):
            return _list_items(cell)
        if cell.isalnum() or not (shapes.is_bracketed(cell) or shapes.ITEM_SEPARATOR.search(cell)):
            if letters == 1 and cell and not self._compact_seen:
                self._lone_item = cell if len(cell) > 1 else self._lone_item
                return [cell]  # as `B-PER` in a file of separated items
            self._compact_seen |= letters > 1 and bool(cell)
            if self._compact_seen and self._lone_item:
                raise UndecidedLabel(
                    f"this label has a character for each letter, but {_shown(self._lone_item)} "
                    "above it is that of a sequence with 1 letter."
                )
            return cell
        bare = cell[1:-1] if shapes.is_bracketed(cell) else cell
        for between in (" ", ",", ", "):
            items = bare[:: 1 + len(between)]
            if items.isalnum() and between.join(items) == bare:
                return items
        if len(cell) == letters and not shapes.ITEM_SEPARATOR.search(cell):  # as RNA's `((..))`
            return cell
        return shapes.split_items(cell)

    def _multi(self, cell: Any) -> str:
        if not isinstance(cell, str):
            items = list(_list_items(cell))
            return self._vector(items, cell) or self._listed(items)
        cell = shapes.without_type_names(cell).lstrip(VECTOR)
        if self._keys.ignore and self._ignores(cell):
            return NO_LABEL
        if not cell or (cell.lower() in shapes.NOT_AVAILABLE and not self._keys.names):
            return str(cell) if self._keys.ignore == [] else ""  # as R writes an empty cell
        if cell.startswith("[["):
            raise BadRecord(f"the label {_shown(cell)} holds lists within a list.")
        items = shapes.split_items(cell)
        if vector := self._vector(items, cell):
            if _DECIMAL_COMMA.search(cell):
                raise BadRecord(f"the commas in {_shown(cell)} may be decimal marks. Write points.")
            if re.fullmatch(r"0\d+|[01]{2,}", cell):
                raise BadRecord(f"the label {_shown(cell)} needs a separator between its numbers.")
            return vector
        if shapes.is_bracketed(cell) and not self._name_of(cell):
            if "'" in cell or '"' in cell:
                return self._listed(items)
            cell = cell[1:-1].strip()
        return self._listed(self._named_parts(cell)) if self._keys.names else str(cell)

    def _listed(self, words: list[str]) -> str:
        """Give the stored form of a list of words."""
        given = list(filter(None, words))
        kept = [word for word in given if not self._ignores(word)]
        if self._keys.names:
            kept = [self._name_of(word) or self._refuse_unnamed(word) for word in kept]
        return ITEM_END.join(kept) + ITEM_END if kept or not given else NO_LABEL

    def _named_parts(self, text: str) -> list[str]:
        """Cut a cell at any separators, but not at those within one of `label_names`."""
        separator = next((mark for mark in shapes.WORD_SEPARATORS if mark in text), None)
        if separator is None or self._name_of(text) or self._ignores(text):
            return [text]
        pieces, parts = text.split(separator), list[str]()
        most = 1 + max(name.count(separator) for name in self._names_with_separators)
        while pieces:
            runs = (separator.join(pieces[:count]).strip() for count in range(most, 1, -1))
            run = next(filter(self._name_of, runs), pieces[0].strip())
            parts += self._named_parts(run)
            del pieces[: run.count(separator) + 1]
        return parts

    def _vector(self, items: list[str], cell: Any) -> str:
        """Return the stored form if the items are numbers, some perhaps missing, or else ""."""
        if self._numbers_are_names:
            return ""
        if self._keys.ignore and items:
            if all(map(self._ignores, items)):
                return NO_LABEL
            items = ["nan" if self._ignores(item) else item for item in items]
        others = {item for item in set(items) if not NUMBER.fullmatch(item)}
        missing = all(item.lower() in shapes.MISSING for item in others)
        among_vectors = bool(self._first_form and self._first_form[0])
        is_word = len(items) == 1 or not among_vectors
        if not items or (missing and others == set(items) and is_word):
            return ""
        length = len(items) if missing else None
        names = self._keys.names
        if names and length not in (None, len(names)):
            raise BadRecord(
                f"the label {_shown(cell)} has {count_of(len(items), 'number')}, but `label_names` "
                f"has {count_of(len(names), 'name')}, one for each place of such a vector."
            )
        if not self._first_form:
            self._first_form, self._first_words = (
                (length, _shown(cell)),
                set() if missing else others,
            )
        if self._first_row_counts and length != self._first_form[0]:
            strays = sorted(others if among_vectors and not missing else self._first_words)
            raise BadRecord(
                f"the label {_shown(cell)} is not like the first, {self._first_form[1]}. "
                "`label_type: multi` takes words, or vectors of one length throughout."
                + f" If that means no label, set {self._keys.ignoring(strays)}."
                * bool(strays)
            )
        if not missing:
            return ""
        return VECTOR + " ".join(["nan" if i in others else i for i in items] if others else items)


_FOR_LISTS = "`label_type: per_letter` or `multi`"
SET_THE_TYPE = (
    "Set `label_type` to `per_letter` for a label a letter, to `multi` for several labels a "
    "record, or else to `class`."
)


def only_reading_of_lists(labels: Iterable[tuple[Any, int]]) -> str | None:
    """Return the only `label_type` that fits these (label, length) pairs, or else None."""
    fitting, total, lengths, all_numbers = 0, 0, set(), True
    for label, letters in labels:
        if isinstance(label, LISTS):
            fitting, total = fitting + (len(label) == letters), total + 1
            all_numbers &= not any(isinstance(item, str) for item in label)
            lengths.add(len(label))
        elif as_text(label):
            return None
    could_be_multi = not all_numbers or len(lengths - {0}) == 1
    if fitting == total and not could_be_multi:
        return "per_letter"
    return "multi" if could_be_multi and 2 * fitting < total else None


def _list_items(cell: Any) -> str | list[str]:
    """Give a list's items as text: a string of digits where they are all small whole numbers."""
    try:
        small = cell.tobytes() if getattr(cell, "dtype", None) == np.uint8 else None
        cell = cell.tolist() if small is None and isinstance(cell, np.ndarray) else cell
        digits = (bytes(cell) if small is None else small).translate(_DIGITS)
        if b" " not in digits:
            return digits.decode()
    except (TypeError, ValueError):
        pass
    try:
        return list(map(str.strip, cell))
    except TypeError:
        if any(isinstance(item, (*LISTS, dict)) for item in cell):
            raise BadRecord(f"the label {_shown(cell)} holds lists within a list.") from None
        return [as_text(int(item) if isinstance(item, bool) else item).strip() for item in cell]


@lru_cache(CACHED_CELLS)
def _is_vector(cell: str) -> bool:
    """Tell whether a cell holds several numbers.

    `1,234` does not count: it may be one number, which the dataset as a whole decides.
    """
    if not shapes.ITEM_SEPARATOR.search(cell):
        return False
    items = shapes.split_items(cell)
    one_number = GROUPED_NUMBER.fullmatch(cell) and not re.fullmatch(r"\d+(,\d{1,2}){2,}", cell)
    return len(items) > 1 and not one_number and all(map(NUMBER.fullmatch, items))


def _shown(cell: Any) -> str:
    text = cell if isinstance(cell, str) else str(np.asarray(cell[:30], object).tolist())
    return repr(text if len(text) <= 40 else text[:39] + "…")

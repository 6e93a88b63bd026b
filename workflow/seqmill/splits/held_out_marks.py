"""Finding the fields that mark records as held out, so that no such record ends up in `train`.

A *mark* is a field with a value that speaks of a split: `set` is `test`, `validation` is true.
Whether a field is about splits shows only in all its values, so extraction tallies the marks, and
`held_out_marks` judges the tallies of the whole dataset. In a field that is named as a split, any
word beside `train` is a mark too, such as `casp12`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from seqmill.base.arrays import Array, Ragged
from seqmill.sources.split_column import EMPTY_CELLS, FALSE_CELLS, TRUE_CELLS, cell_key

MOST_VALUES = 12  # of a field about splits, unless its name says that it is one
MOST_VALUES_BY_NAME = 200
LONGEST_VALUE = 40
MOST_FIELDS = 1000  # that are watched, beside those whose name speaks of splits
MOST_COMBINATIONS = 10_000  # of marks; beyond that, each mark is counted on its own

_TRAINING = "train(?:ing)?"
_HELD_OUT = (
    "test(?:ing)?|val(?:id(?:at(?:e|ion))?)?|dev(?:elopment)?|eval(?:uation)?|h[oe]ld[-_ ]?out"
)
_IN_A_VALUE = r"(?:[^\W_]+[-_. ])?({})(?:[-_. ]\w+|\d+)?"  # ood_test, test_hard, val2; not testis
_IN_A_NAME = r"(?:(?:is|in|for|split|set)[-_. ]?)?({})(?:[-_. ]?(?:set|split|flag|data))?\??"
_TRAINING_VALUE = re.compile(_IN_A_VALUE.format(_TRAINING))
_HELD_OUT_VALUE = re.compile(_IN_A_VALUE.format(_HELD_OUT))
_TRAINING_FLAG = re.compile(_IN_A_NAME.format(_TRAINING))
_HELD_OUT_FLAG = re.compile(_IN_A_NAME.format(_HELD_OUT))
_SPLIT_NAME = re.compile(r"(?:data|sub)?set|fold|.*(?:split|partition).*")
_ALSO_OTHER_NAMES = ("dataset", "subset", "fold")  # of a study, of a topic, of a protein
_ALSO_OTHER_WORDS = ("val", "valid", "dev", "development", "eval")  # valine, sound, an E-value
_NOT_TRUE = FALSE_CELLS | EMPTY_CELLS


class Mark(NamedTuple):
    field: str
    value: str  # a `cell_key`; for a flag, "true" or "false"

    @property
    def is_flag(self) -> bool:
        return self.value in ("true", "false")

    @property
    def is_training(self) -> bool:
        return bool(_TRAINING_VALUE.fullmatch(self.value)) or self.value in ("tr", "trn")

    @property
    def word(self) -> str | None:
        """The word that says held out, as `test` in `test_hard`. `casp12` has none."""
        if self.is_flag:
            flag = _HELD_OUT_FLAG.fullmatch(self.field)
            return flag[1] if flag else "test"
        found = _HELD_OUT_VALUE.fullmatch(self.value)
        return found[1] if found else None

    @property
    def split(self) -> str:
        """The name of the split that this mark asks for."""
        return re.sub(r"\W", "_", str(self.word) if self.is_flag else self.value)


@dataclass
class MarkTally:
    """Tallies the values of fields with few of them, and records by combination of marks."""

    values: dict[str, set[str]] = field(default_factory=dict)
    varied: set[str] = field(default_factory=set)  # fields with too many values
    # By marks, and by whether the records are bound for `train` or for what `fractions` draws.
    records: Counter[tuple[frozenset[Mark], bool]] = field(default_factory=Counter)
    _marks: dict[tuple[str, str], Mark | None] = field(default_factory=dict)

    def add(self, metadata: Ragged, in_train: Array) -> None:
        """Count records, from their metadata as JSON."""
        distinct = Counter(zip(metadata.to_bytes(), in_train.tolist(), strict=True))
        parsed = json.loads(b"[%b]" % b",".join(text for text, _ in distinct))
        for fields, ((_, is_in_train), count) in zip(parsed, distinct.items(), strict=True):
            found = (self._mark(name, fields[name]) for name in fields.keys() - self.varied)
            marks = frozenset(filter(None, found))
            if len(self.records) < MOST_COMBINATIONS:
                self.records[marks, is_in_train] += count
            else:
                self.records.update({(frozenset([m]), is_in_train): count for m in marks})

    def _mark(self, spelling: str, cell: Any) -> Mark | None:
        text = str(cell)[: LONGEST_VALUE + 1]
        if (spelling, text) not in self._marks:
            name, value = spelling.strip().lower(), cell_key(cell)[: LONGEST_VALUE + 1]
            if not self._note(name, [value]):
                self.varied.add(spelling)
                return None
            self._marks[spelling, text] = _mark_of(name, value)
        return self._marks[spelling, text]

    def _note(self, name: str, values: Iterable[str]) -> bool:
        """Add to a field's known values, and tell whether the field is still watched."""
        is_split = _SPLIT_NAME.fullmatch(name)
        has_room = len(self.values) < MOST_FIELDS or is_split or _HELD_OUT_FLAG.fullmatch(name)
        if name not in self.varied and (has_room or name in self.values):
            self.values.setdefault(name, set()).update(values)
            if len(self.values[name]) <= (MOST_VALUES_BY_NAME if is_split else MOST_VALUES):
                return True
            del self.values[name]
        self.varied.add(name)
        return False

    def as_json(self) -> dict[str, Any]:
        records = ((sorted(marks), in_train, n) for (marks, in_train), n in self.records.items())
        return {
            "values": {name: sorted(values) for name, values in sorted(self.values.items())},
            "varied": sorted(self.varied),
            "records": sorted(records),
        }

    @classmethod
    def join(cls, stored: Iterable[dict[str, Any]]) -> "MarkTally":
        """Add up tallies that were stored with `as_json`."""
        tally = cls()
        for part in stored:
            tally.varied.update(part["varied"])
            for name, values in part["values"].items():
                tally._note(name, values)
            for marks, in_train, count in part["records"]:
                tally.records[frozenset(map(Mark._make, marks)), in_train] += count
        tally.values = {name: v for name, v in tally.values.items() if name not in tally.varied}
        return tally

    def in_train(self, mark: Mark) -> int:
        """Count the records with this mark that are bound for `train`."""
        return sum(n for (marks, bound), n in self.records.items() if bound and mark in marks)

    def held_out_marks(self) -> Iterator[Mark]:
        """Yield the marks that hold records out: words first, then flags, then `train: false`."""
        marks_seen = {mark for marks, _ in self.records for mark in marks if not mark.is_training}
        for mark in sorted(marks_seen, key=lambda m: (m.is_flag, m.value == "false", m)):
            if mark.field in self.values and self._is_about_splits(mark):
                yield mark

    def _is_about_splits(self, mark: Mark) -> bool:
        values = self.values[mark.field]
        marked = sum(n for (marks, _), n in self.records.items() if mark in marks)
        share, is_doubtful = marked / self.records.total(), mark.word in _ALSO_OTHER_WORDS
        if mark.is_flag:  # `valid`, true for most, says that the records are sound
            is_plain = not is_doubtful or share <= 0.5
            return is_plain and bool(values - EMPTY_CELLS) and values <= TRUE_CELLS | _NOT_TRUE
        has_training = any(Mark(mark.field, value).is_training for value in values)
        if not mark.word:
            return has_training
        if _SPLIT_NAME.fullmatch(mark.field):
            names_others = any(Mark(mark.field, v).word is None for v in filter(_is_name, values))
            is_about_more = mark.field in _ALSO_OTHER_NAMES and is_doubtful and names_others
            return has_training or not is_about_more
        if any(map(_TRAINING_VALUE.fullmatch, values)):
            return True
        # Else `test` may stand beside `control`, or be a word about the whole file.
        only_splits = all(re.fullmatch(_HELD_OUT, value) for value in values - EMPTY_CELLS)
        return only_splits and share < 1 and mark.field != "description"


def _mark_of(name: str, value: str) -> Mark | None:
    if name in ("file", "source_file"):  # seqmill's note of where a record came from
        return None
    if value in TRUE_CELLS and _HELD_OUT_FLAG.fullmatch(name):
        return Mark(name, "true")
    if value in _NOT_TRUE and _TRAINING_FLAG.fullmatch(name):
        return Mark(name, "false")
    speaks_of_splits = _HELD_OUT_VALUE.fullmatch(value) or _TRAINING_VALUE.fullmatch(value)
    may_name_one = _SPLIT_NAME.fullmatch(name) and _is_name(value) and "train" not in value
    is_mark = (speaks_of_splits or may_name_one) and len(value) <= LONGEST_VALUE
    return Mark(name, value) if is_mark else None


def _is_name(value: str) -> bool:
    """Tell whether a value is a word, and not a number, a flag or an empty cell."""
    return value[:1].isalpha() and value not in TRUE_CELLS and value not in _NOT_TRUE

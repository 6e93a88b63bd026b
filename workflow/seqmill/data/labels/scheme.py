"""Deciding what a dataset's label cells mean, and giving records their labels."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seqmill.base.arrays import IGNORE, Ragged, downcast
from seqmill.base.errors import SeqmillError, warn
from seqmill.data import indexes
from seqmill.data.labels import cells as shapes
from seqmill.data.labels.cells import GROUPED_NUMBER, NUMBER, WORD_SEPARATORS, folded
from seqmill.data.labels.facts import MOST_CLASSES, Facts, merged_facts
from seqmill.data.labels.names import SPLICE_CLASSES
from seqmill.data.records import LABELS, Records

MOST_LETTER_CLASSES = 10_000
_NO_LABELS = "If they are no labels, set `label_column: ''`."


@dataclass(frozen=True)
class LabelScheme:
    """This one is for a dataset with no label cells. Each subclass is one reading of them."""

    names: list[str] | None = None

    def apply(self, records: Records) -> Records:
        """Give the records with the labels that their `label_text` stands for."""
        return records


@dataclass(frozen=True)
class Words(LabelScheme):
    """One class a record: the index of its word in `names`, or IGNORE for an empty cell."""

    def apply(self, records: Records) -> Records:
        ids = _ids_by_folded_name(self.names)
        label = np.array([ids.get(folded(cell), IGNORE) for cell in _cells(records)])
        return replace(records, label=downcast(label))


@dataclass(frozen=True)
class Numbers(LabelScheme):
    """A number a record or, with `length`, a vector. A missing one is IGNORE, or else NaN."""

    floats: bool = False
    length: int | None = None
    binary: bool = False  # whether the vectors hold only 0 and 1

    def apply(self, records: Records) -> Records:
        cells = _cells(records)
        if self.length is None:
            values = np.array([float(c) if NUMBER.fullmatch(c) else math.nan for c in cells])
        else:
            values = np.full(
                (len(cells), self.length), math.nan, np.float32 if self.binary else float
            )
            for row, cell in zip(values, cells, strict=True):
                row[:] = cell[1:].split() or math.nan
        if not self.floats:
            values = downcast(np.nan_to_num(values, copy=False, nan=IGNORE).astype(np.int64))
        return replace(records, label=values)


@dataclass(frozen=True)
class WordSets(LabelScheme):
    """Several classes a record: the indexes of its words in `names`."""

    separator: str = ";"

    def apply(self, records: Records) -> Records:
        ids = _ids_by_folded_name(self.names)
        sets = [
            sorted({ids[folded(word)] for word in shapes.split_words(cell, self.separator)})
            for cell in _cells(records)
        ]
        flat = np.array([number for own in sets for number in own], np.int64)
        return replace(records, label_classes=Ragged.of_lengths(downcast(flat), map(len, sets)))


@dataclass(frozen=True)
class PerLetter(LabelScheme):
    """A class for each letter. An item that `ids` lacks gets IGNORE."""

    ids: tuple[tuple[str, int], ...] = ()
    named: bool = False  # named classes cover stretches, while numbers above 0 mark sites

    def apply(self, records: Records) -> Records:
        assert records.label_text is not None
        cells, bounds, ids = records.label_text, records.sequence.bounds, dict(self.ids)
        dtype = np.int8 if len(self.names or []) <= 128 else np.int16
        by_byte = np.array([ids.get(chr(byte), IGNORE) for byte in range(256)], dtype)
        compact = cells.lengths == records.sequence.lengths
        labels = np.full(bounds[-1], IGNORE, dtype)
        where = slice(None) if compact.all() else np.repeat(compact, records.sequence.lengths)
        labels[where] = by_byte[cells.select(compact).values]
        for index in np.flatnonzero(~compact & (cells.lengths > 0)).tolist():
            items = shapes.letter_items(cells[index].tobytes().decode())
            labels[bounds[index] : bounds[index + 1]] = [ids.get(item, IGNORE) for item in items]
        return replace(records, tracks=records.tracks | {LABELS: Ragged(labels, bounds)})


def scheme_of_dataset(name: str, index_paths: Iterable[Path], ignored: list[str]) -> LabelScheme:
    """Decide from the record indexes of all splits. `ignored` is the dataset's `label_ignore`."""
    facts = merged_facts(indexes.read_index(path)["facts"] for path in index_paths)
    where, types = f"datasets.{name}", facts.get("label_types", [])
    untyped = "label_fraction" in facts or ("label_cells" in facts and types != ["class"])
    try:
        if len(types) + untyped > 1:
            raise SeqmillError("its files hold labels of different kinds. Set `label_type`.")
        if types == ["per_letter"]:
            return _per_letter_scheme(where, set(facts["letter_classes"]), ignored)
        if types == ["multi"]:
            return _multi_scheme(where, facts)
        if types == ["number"]:
            return Numbers(floats=True)
        return _class_scheme(facts) if types else _guessed_scheme(where, facts)
    except SeqmillError as error:
        raise SeqmillError(f"{where}: {error}") from None


def has_label_cells(dataset: str, index_paths: Iterable[Path]) -> bool:
    """Tell whether a dataset is among those whose cells get their meaning from these indexes."""
    return any(path.parents[1].name == dataset for path in index_paths)


def class_names(facts: Facts, configured: list[str] | None) -> list[str] | None:
    """Name the classes of a source that gives them as numbers, as HDF5 does."""
    classes = facts.get("classes")
    if configured is not None or classes is None:
        return configured
    return SPLICE_CLASSES if classes == len(SPLICE_CLASSES) else [str(c) for c in range(classes)]


def _cells(records: Records) -> list[str]:
    assert records.label_text is not None
    return records.label_text.to_strings()


def _ids_by_folded_name(names: list[str] | None) -> dict[str, int]:
    return {folded(name): number for number, name in enumerate(names or [])}


def _sorted_words(words: Iterable[str]) -> list[str]:
    spellings = {folded(word): word for word in sorted(words)}
    return [spellings[key] for key in sorted(spellings)]


def _guessed_scheme(where: str, facts: Facts) -> LabelScheme:
    """Read one label a record, where the config gives no `label_type`."""
    if (example := facts.get("fitting_example")) and facts["cells_that_fit"] > facts[
        "cells_beside_them"
    ]:
        advice = f"as in {example}. Set `label_type` to `per_letter`, or else to `class`."
        if not facts["cells_beside_them"]:
            raise SeqmillError(f"every label has one item for each letter, {advice}")
        warn(f"{where}: most labels have one item for each letter, {advice}")
    cells, fraction = facts.get("label_cells", []), facts.get("label_fraction")
    words = [cell for cell in cells if not shapes.is_number_or_missing(cell)]
    has_numbers = fraction or facts.get("many_labels") or any(map(NUMBER.fullmatch, cells))
    if has_numbers and not words:
        bits = all(re.fullmatch("[01]{2,}", cell) for cell in cells) and not fraction
        if bits and len(set(map(len, cells))) == 1 and cells[0].startswith("0"):
            warn(
                f"{where}: labels such as {cells[0]} are read as whole numbers. If they are "
                "vectors, put spaces between their digits, and set `label_type: multi`."
            )
        huge = any(abs(float(cell)) >= 2**53 for cell in filter(NUMBER.fullmatch, cells))
        return Numbers(floats=bool(fraction or huge))
    if words and all(map(GROUPED_NUMBER.fullmatch, words)):
        raise SeqmillError(
            f"the label {words[0]!r} may be a decimal or in thousands. Write it with digits and a "
            f"decimal point only or, if it is a vector, set `label_type: multi`. {_NO_LABELS}"
        )
    if fraction:
        raise SeqmillError(
            f"the labels mix numbers such as {fraction} with words such as {words[0]!r}. If they "
            f"are all classes, set `label_type: class`. {_NO_LABELS}"
        )
    if facts.get("many_labels"):
        raise SeqmillError(
            f"the labels are words, such as {words[0]!r}, and over {MOST_CLASSES:,} differ. If a "
            f"cell holds several labels, set `label_type`. {_NO_LABELS}"
        )
    if has_numbers:  # chromosomes are such classes, but so is a typo among 0 and 1
        warn(
            f"{where}: the labels mix whole numbers with words such as {words[0]!r}, so all count "
            "as words, and a row's `label` is an index into `label_names`."
        )
    if listed := _list_of_words(words):
        warn(
            f"{where}: the label {listed[:60]!r} looks like a list, but counts as one class. Set "
            "`label_type` to `multi` for several labels a record, or else to `class`."
        )
    return Words(_sorted_words(cells)) if cells else LabelScheme()


def _list_of_words(cells: list[str]) -> str | None:
    """Find a cell that looks like several words. Commas and spaces also occur within names."""
    by_comma = Counter(word for cell in cells for word in set(shapes.split_words(cell, ",")))
    known = set(cells)
    for cell in cells:
        if (
            shapes.is_bracketed(shapes.without_type_names(cell))
            or cell.startswith("[[")
            or re.search(r"\S\s*[;|]\s*\S", cell)
            or ("," in cell and any(by_comma[w] > 1 for w in shapes.split_words(cell, ",")))
            or (" " in cell and known.issuperset(cell.split()))
        ):
            return cell
    return None


def _class_scheme(facts: Facts) -> LabelScheme:
    """Whole numbers are their own classes, unless leading zeros tell some apart."""
    cells = facts["label_cells"]
    if facts.get("many_labels"):
        raise SeqmillError(f"the limit is {MOST_CLASSES:,} classes. {_NO_LABELS}")
    given = [cell for cell in cells if cell.lower() not in shapes.MISSING]
    if given and all(re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,14})(\.0*)?", cell) for cell in given):
        return Numbers()
    return Words(_sorted_words(cells)) if cells else LabelScheme()


def _per_letter_scheme(where: str, items: set[str], ignored: list[str]) -> LabelScheme:
    values = {IGNORE, *(float(item) for item in ignored if NUMBER.fullmatch(item))}
    unmatched = {item.lower() for item in ignored if item not in items}
    items = {i for i in items - set(ignored) if not (NUMBER.fullmatch(i) and float(i) in values)}
    if alike := sorted(item for item in items if item.lower() in unmatched):
        warn(
            f"{where}: {alike[0]!r} counts as a class, since `label_ignore` has it in another case."
        )
    numbers = {item: float(item) for item in sorted(items) if NUMBER.fullmatch(item)}
    for item, number in numbers.items():
        if number < 0 or not number.is_integer():
            raise SeqmillError(
                f"{item} is among the labels for each letter, but a class is a word or a whole "
                "number from 0. To have it mean -100, list it under `label_ignore`."
            )
    named = len(numbers) < len(items)
    count = len(items) if named else int(max(numbers.values(), default=0)) + 1
    if count > MOST_LETTER_CLASSES:
        raise SeqmillError(f"the limit is {MOST_LETTER_CLASSES:,} classes for each letter.")
    if not named:
        ids = tuple((item, int(number)) for item, number in numbers.items())
        return PerLetter([str(number) for number in range(count)], ids)
    if numbers:
        warn(
            f"{where}: the labels for each letter mix digits with "
            f"{min(items - set(numbers))!r}, so "
            "all index `label_names`. If that one means no label, list it under `label_ignore`."
        )
    names = sorted(items)
    return PerLetter(names, tuple(zip(names, range(count), strict=True)), named=True)


def _multi_scheme(where: str, facts: Facts) -> LabelScheme:
    forms = facts["multi_forms"]
    if len(forms) > 1:
        one, other, *_ = sorted(forms.values())
        raise SeqmillError(
            "`label_type: multi` takes words, or vectors of one length throughout, but there are "
            f"both {one} and {other}."
        )
    if not forms:
        warn(f"{where}: `label_type` is set, but every label is empty.")
    elif "words" not in forms:
        kinds = facts["vector_kinds"]
        return Numbers(floats="floats" in kinds, length=int(*forms), binary=not kinds)
    separator = next((mark for mark in WORD_SEPARATORS if mark in facts["word_separators"]), " ")
    words = facts[f"words_between_{separator}"]
    if len(words) > MOST_CLASSES:
        raise SeqmillError(f"the limit is {MOST_CLASSES:,} classes. {_NO_LABELS}")
    if separator == " " and " " in facts["word_separators"]:
        warn(f"{where}: no label has a ; | or comma, so spaces are taken to separate its classes.")
    elif mixed := _list_of_words([word for word in words if not shapes.is_bracketed(word)]):
        warn(f"{where}: {mixed[:60]!r} counts as one class, since '{separator}' separates them.")
    return WordSets(_sorted_words(words), separator) if words else LabelScheme()

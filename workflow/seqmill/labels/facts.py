"""What extraction notes about a dataset's label cells, for `LabelScheme` to decide from.

The notes are a JSON object in each record index, and those of all splits add up to the dataset's.
"""

import re
from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.labels import cells as shapes
from seqmill.labels.cells import COLUMN_END, ITEM_END, NO_LABEL, NUMBER, VECTOR, WORD_SEPARATORS

Facts = dict[str, Any]

MOST_CLASSES = 100_000
MOST_PLACES = 1000  # distinct cells whose place is kept, for messages
FEWEST_TELLING_LETTERS = 3  # a shorter sequence matches its label's length too often by chance
_SUMS = ("cells_that_fit", "cells_beside_them")
_RUN = re.compile(r"(.)\1|[\s,;|]|^\d+$")  # a repeat, a separator, or only digits


def note_labels(
    facts: Facts,
    label_type: str | None,
    cells: Ragged,
    letters: Array,
    may_end_in_stop: bool,
    place: Callable[[int], str],
) -> None:
    """Add a batch's stored cells to the facts.

    `letters` has the length of each record's sequence, without a protein's final `*`.
    """
    if label_type:
        _add(facts, "label_types", [label_type])
    if label_type == "per_letter":
        _note_letter_classes(facts, cells, place)
    elif label_type == "multi":
        _note_multi(facts, cells.to_strings(), place)
    elif label_type == "class":
        texts = cells.to_strings()
        _add(facts, "label_cells", set(texts) - {""})
        _note_places(facts, _first_indexes(texts).items(), place)
    elif label_type is None:
        is_fraction = _plain_fractions(cells)
        others = np.flatnonzero(~is_fraction)
        texts = cells.select(~is_fraction).to_strings()
        _note_single_labels(facts, {*texts, *_least(cells.select(is_fraction))})
        _note_places(facts, _first_indexes(texts).items(), lambda index: place(others[index]))
        _note_cells_that_fit(facts, cells, letters, may_end_in_stop, place)


def note_columns(
    facts: Facts,
    columns: list[str],
    label_type: str | None,
    cells: Ragged,
    place: Callable[[int], str],
) -> None:
    """Add the stored cells of several label columns to the facts, each column on its own."""
    if label_type:
        _add(facts, "label_types", [label_type])
    too_long = np.full(len(cells), np.iinfo(np.int32).max)  # for any cell to fit
    for column, own in zip(columns, by_column(cells, len(columns)), strict=True):
        of_column = facts.setdefault("label_columns", {}).setdefault(column, {})
        note_labels(of_column, label_type, own, too_long, False, place)


def by_column(cells: Ragged, count: int) -> list[Ragged]:
    """Cut the stored cells of `count` label columns apart."""
    rows = [(cell.split(COLUMN_END) + [""] * count)[:count] for cell in cells.to_strings()]
    return [Ragged.of_strings([row[column] for row in rows]) for column in range(count)]


def merged_facts(parts: Iterable[Facts]) -> Facts:
    """Merge facts into one dict that JSON can hold. The first of several examples is kept."""
    merged: Facts = {}
    uncounted = 0  # where no cell fits, the counts are not stored
    for facts in parts:
        if "cells_that_fit" not in facts:
            uncounted += len(facts.get("label_cells", ())) + ("label_fraction" in facts)
        for key, value in facts.items():
            if key == "label_columns":
                known = merged.get(key, {})
                merged[key] = {c: merged_facts([known.get(c, {}), own]) for c, own in value.items()}
            elif isinstance(value, set | list):
                merged.setdefault(key, set()).update(value)
            elif isinstance(value, dict):
                merged[key] = value | merged.get(key, {})
            elif key in _SUMS:
                merged[key] = merged.get(key, 0) + value
            else:
                merged[key] = merged.get(key, value) if key.endswith("_example") else value
    cells = merged.get("label_cells", ())
    if len(cells) > MOST_CLASSES:  # too many for classes: keep what shows that they are not numbers
        words = sorted(cell for cell in cells if not shapes.is_number_or_missing(cell))
        merged |= {"many_labels": True, "label_cells": set(words[:1])}
    if merged.get("cells_that_fit"):
        merged["cells_beside_them"] += uncounted
    else:
        merged = {key: value for key, value in merged.items() if key not in _SUMS}
    return {k: sorted(v) if isinstance(v, set) else v for k, v in sorted(merged.items())}


def has_record_labels(facts: Facts) -> bool:
    """Tell whether these facts are of records that have a `label`."""
    types = set(facts.get("label_types", ()))
    signs = ("label_cells", "label_fraction", "many_labels", "labels_stated", "label_columns")
    return bool(types & {"number", "multi"}) or (
        "per_letter" not in types and any(map(facts.get, signs))
    )


def _add(facts: Facts, key: str, values: Iterable[str]) -> None:
    """Add values to the set `facts[key]`, unless it already has more than MOST_CLASSES."""
    if len(seen := facts.setdefault(key, set())) <= MOST_CLASSES:
        seen.update(values)


def _first_indexes(cells: list[str]) -> dict[str, int]:
    """Map each distinct non-empty cell, in order, to the index of its first occurrence."""
    firsts = dict(zip(reversed(cells), range(len(cells) - 1, -1, -1), strict=True))
    return {cell: firsts[cell] for cell in dict.fromkeys(cells) if cell}


def _note_places(
    facts: Facts, items: Iterable[tuple[str, int]], place: Callable[[int], str]
) -> None:
    """Note where words and negative whole numbers first occur, for error messages."""
    places = facts.get("label_places", {})
    for item, index in items:
        if item in places or len(item) > 100:
            continue
        if NUMBER.fullmatch(item):  # these leave room for words
            wanted = len(places) < MOST_PLACES // 10 and item[0] == "-" and float(item).is_integer()
            item = str(int(float(item))) if wanted else item
        else:
            wanted = len(places) < MOST_PLACES or item.lower() in shapes.NO_LABEL_MARKS
        if wanted and item not in places:
            places[item] = place(index)
            facts["label_places"] = places


def _plain_fractions(cells: Ragged) -> Array:
    """Mark the cells such as `-0.25`, of which a column of measurements has too many to look at."""
    text, starts = cells.values, cells.bounds[:-1]
    if not (is_point := text == ord(".")).any():
        return np.zeros(len(cells), bool)

    def count(marks: Array) -> Array:
        return np.diff(bounds_of(marks)[cells.bounds])

    is_digit = text - np.uint8(ord("0")) < 10
    signs = text.take(starts, mode="clip") == ord("-")
    is_number = (count(is_point) == 1) & (count(is_digit) + signs + 1 == cells.lengths)
    # It is no whole number if a digit above 0 follows its point, within a float's precision.
    points_before = bounds_of(is_point)
    is_after = points_before[1:] > np.repeat(points_before[starts], cells.lengths)
    is_telling = np.arange(len(text)) < np.repeat(starts + 15, cells.lengths)
    is_short = (cells.lengths <= 15) | (
        count(is_after & is_telling & is_digit & (text != ord("9"))) > 0
    )
    found: Array = (
        is_number & is_short & (count(is_after & is_telling & is_digit & (text != ord("0"))) > 0)
    )
    return found


def _least(cells: Ragged) -> list[str]:
    return [min(cells.to_bytes()).decode()] if len(cells) else []


def _note_single_labels(facts: Facts, cells: set[str]) -> None:
    """Note the distinct cells. Of numbers with a fraction, one is kept as an example."""
    for cell in cells - {""}:
        if NUMBER.fullmatch(cell) and not float(cell).is_integer():
            facts["label_fraction"] = min(facts.get("label_fraction", cell), cell)
        elif len(seen := facts.setdefault("label_cells", set())) <= MOST_CLASSES or not (
            NUMBER.fullmatch(cell) or len(seen) > 2 * MOST_CLASSES
        ):
            seen.add(cell)


def _note_cells_that_fit(
    facts: Facts,
    cells: Ragged,
    letters: Array,
    may_end_in_stop: bool,
    place: Callable[[int], str],
) -> None:
    """Count the cells that have one item for each letter, and the others.

    A word such as "positive" fits any 8-mer. So an example is noted only of a cell that also has
    a repeat, separators or digits, or where the cells that fit differ in length.
    """
    lengths, fitting = cells.lengths, 0
    for index in np.flatnonzero(lengths >= np.maximum(letters, 1)).tolist():
        cell, count = cells[index].tobytes().decode(), int(letters[index])
        if len(cell) < count:
            continue
        compact = not (
            shapes.ITEM_SEPARATOR.search(cell) or ("." in cell and NUMBER.fullmatch(cell))
        )
        items = len(cell) if compact else len(shapes.split_items(cell))
        if items == count or (items == count + 1 and may_end_in_stop):
            fitting += 1
            varies = facts.setdefault("fitting_length", count) != count
            if count >= FEWEST_TELLING_LETTERS and (varies or _RUN.search(cell)):
                facts.setdefault("fitting_example", f"{place(index)}: {cell[:40]!r}")
    others = np.count_nonzero(lengths) - fitting
    for key, count in zip(_SUMS, (fitting, int(others)), strict=True):
        facts[key] = facts.get(key, 0) + count


def _note_letter_classes(facts: Facts, cells: Ragged, place: Callable[[int], str]) -> None:
    before = len(facts.get("letter_classes", ()))
    listed = np.zeros(len(cells), bool)
    filled = cells.lengths > 0
    listed[filled] = cells.values[cells.bounds[1:][filled] - 1] == ord(ITEM_END)
    seen = np.zeros(256, bool)
    seen[cells.select(~listed).values] = True
    _add(facts, "letter_classes", map(chr, np.flatnonzero(seen).tolist()))
    _add(
        facts, "letter_classes", cells.select(listed).values.tobytes().decode().split(ITEM_END)[:-1]
    )
    if len(facts["letter_classes"]) > before:
        distinct = (dict.fromkeys(shapes.letter_items(cell)) for cell in cells.to_strings())
        _note_places(facts, ((i, n) for n, items in enumerate(distinct) for i in items), place)


def _note_multi(facts: Facts, cells: list[str], place: Callable[[int], str]) -> None:
    """Note an example of each form, the kind of the numbers, and the words by each separator."""
    first_index = _first_indexes(cells)
    for empty in (NO_LABEL, ITEM_END):
        first_index.pop(empty, None)
    forms = facts.setdefault("multi_forms", {})
    for cell, index in first_index.items():
        form = str(cell.count(" ") + 1) if cell.startswith(VECTOR) else "words"
        if form not in forms and cell.lower() not in shapes.NOT_AVAILABLE:  # that suits any form
            shown = cell.removeprefix(VECTOR).replace(ITEM_END, " ").strip()
            forms[form] = f"{place(index)}: {shown[:40]!r}"

    is_vector = [cell.startswith(VECTOR) for cell in first_index]
    numbers = set(" ".join(cell[1:] for cell in compress(first_index, is_vector)).split())
    values = np.array(list(numbers - {"nan"}), np.float64)
    whole = (values == np.trunc(values)) & (np.abs(values) < 2**53)
    kinds = {"floats": not whole.all(), "integers": not np.isin(values, (0, 1)).all()}
    _add(facts, "vector_kinds", (kind for kind, found in kinds.items() if found))
    # Enough of them to tell a mark for "no label" among classes from a measurement.
    _add(facts, "vector_values", map(str, np.clip(values[whole], -1000, 100).astype(int).tolist()))

    texts = [cell for cell in first_index if not cell.startswith(VECTOR)]
    by_cell = ((re.split(f"[;|,{ITEM_END}]", cell), first_index[cell]) for cell in texts)
    _note_places(facts, ((w.strip(), n) for words, n in by_cell for w in words if w.strip()), place)
    plain = "".join(cell for cell in texts if not cell.endswith(ITEM_END))
    _add(facts, "word_separators", (mark for mark in WORD_SEPARATORS if mark in plain))
    for separator in WORD_SEPARATORS:
        words = (word for cell in texts for word in shapes.split_words(cell, separator))
        _add(facts, f"words_between_{separator}", words)
        if separator in facts["word_separators"]:  # it rules out those after it
            break

"""Deciding what a dataset's label cells mean, from the facts of all its splits."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from seqmill.base.arrays import IGNORE
from seqmill.base.errors import SeqmillError, comma_list
from seqmill.labels import cells as shapes
from seqmill.labels.cells import GROUPED_NUMBER, NUMBER, WORD_SEPARATORS, folded
from seqmill.labels.doubts import NO_LABELS, Doubts, sorted_classes
from seqmill.labels.facts import MOST_CLASSES, Facts, merged_facts
from seqmill.labels.matching import CellMatcher, LabelKeys, yaml_list
from seqmill.labels.scheme import Columns, LabelScheme, Numbers, PerLetter, Words, WordSets
from seqmill.store import indexes

MOST_LETTER_CLASSES = 10_000
MOST_MARKS = 3  # more negative numbers or fractions among a letter's labels are measurements
_WHOLE_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,14})(\.0*)?")
_ROW_NUMBER = re.compile(r"(.*[_ ])?(id|idx|index)|unnamed: 0")  # as only GLUE's test files have


def scheme_of_dataset(
    name: str, index_paths: Mapping[str, list[Path]], keys: LabelKeys
) -> LabelScheme:
    """Decide how to read a dataset's label cells.

    `index_paths` has the record indexes of all splits, for each dataset that shares the classes.
    """
    if name not in index_paths:
        return LabelScheme()
    facts = {
        dataset: [indexes.read_index(path)["facts"] for path in paths]
        for dataset, paths in index_paths.items()
    }
    try:
        _check_unlabelled_files(merged_facts(facts[name]), keys)
        merged = merged_facts(split for some in facts.values() for split in some)
        return _scheme_of_columns(merged, keys) if keys.columns else _scheme(merged, keys)
    except SeqmillError as error:
        raise SeqmillError(f"datasets.{name}: {error}") from None


def _check_unlabelled_files(facts: Facts, keys: LabelKeys) -> None:
    """Raise if a file lacks the label column and its labels seem to be under another name.

    Also raise if the column is required and no file has it.
    """
    if not (unlabelled := facts.get("unlabelled_example")):
        return
    column, files_by_field = facts["label_field"], facts["fields_without_labels"]
    if "fields_beside_labels" in facts:
        extra = sorted(files_by_field.keys() - set(facts["fields_beside_labels"]))
        extra = [field for field in extra if not _ROW_NUMBER.fullmatch(field)]
        if extra and "" not in (keys.ignore or []):
            raise SeqmillError(
                f"{files_by_field[extra[0]]} has no '{column}', but has '{extra[0]}', which the "
                f"files with labels lack. If those are its labels, name them '{column}' in that "
                f"file. If it has none, set {keys.ignoring([''])}."
            )
    elif facts.get("label_field_required"):
        raise SeqmillError(
            f"there is no column or field '{column}', in {unlabelled} or any other file. There "
            f"are: {comma_list(sorted(files_by_field), 30) or 'no others'}. Name the right one "
            "with `label_column`."
        )
    elif "labels" in files_by_field and not {"input_ids", "token_ids"} & files_by_field.keys():
        raise SeqmillError(
            f"{files_by_field['labels']} has a column 'labels', and none named 'label'. To use "
            f"it, set `label_column: labels`. {NO_LABELS}"
        )


def _scheme_of_columns(facts: Facts, keys: LabelKeys) -> LabelScheme:
    schemes: dict[str, LabelScheme] = {}
    for column, own in keys.by_column().items():
        try:
            scheme = _scheme(facts.get("label_columns", {}).get(column, {}), own)
        except SeqmillError as error:
            # What is said of one column's names must go under that column.
            key = yaml_list([column])[1:-1].replace("\\", "\\\\")
            cause = re.sub(
                r"`label_names: (\[.*?\])`", rf"`label_names: {{{key}: \1}}`", str(error)
            )
            raise SeqmillError(f"in the label column '{column}': {cause}") from None
        schemes[column] = scheme if isinstance(scheme, Words | Numbers) else Numbers()
    return Columns(by_column=schemes)


def _scheme(facts: Facts, keys: LabelKeys) -> LabelScheme:
    types = facts.get("label_types", [])
    untyped = "label_fraction" in facts or ("label_cells" in facts and types != ["class"])
    if len(types) + untyped > 1:
        raise SeqmillError("its files hold labels of different kinds. Set `label_type`.")
    if types == ["per_letter"]:
        return _per_letter_scheme(facts, keys)
    if types == ["multi"]:
        return _multi_scheme(facts, keys)
    if types == ["number"]:
        return Numbers(floats=True)
    if keys.names:  # extraction has put each cell's name in its place
        return Words(keys.names, {name: number for number, name in enumerate(keys.names)})
    if not any(map(facts.get, ("label_cells", "label_fraction", "many_labels"))):
        return Numbers() if keys.ignore or types else LabelScheme()
    doubts = Doubts(facts, keys)
    return _class_scheme(facts, doubts) if types else _guessed_scheme(facts, keys, doubts)


def _guessed_scheme(facts: Facts, keys: LabelKeys, doubts: Doubts) -> LabelScheme:
    """Choose a scheme for one label per record, where the config gives no `label_type`."""
    example = facts.get("fitting_example")
    if example and facts["cells_that_fit"] > facts["cells_beside_them"]:
        raise SeqmillError(
            f"{'most labels have' if facts['cells_beside_them'] else 'every label has'} one item "
            f"for each letter, as in {example}. Say what they are with `label_type`: set "
            "`label_type: per_letter`, or else `label_type: class`."
        )
    cells, fraction = facts.get("label_cells", []), facts.get("label_fraction")
    words = [cell for cell in cells if not shapes.is_number_or_missing(cell)]
    has_numbers = fraction or facts.get("many_labels") or any(map(NUMBER.fullmatch, cells))
    if has_numbers and not words:
        return Numbers(floats=True) if fraction else _guessed_whole_numbers(cells, doubts)
    if words and all(map(GROUPED_NUMBER.fullmatch, words)):
        raise SeqmillError(
            f"the label {words[0]!r} may be a decimal or in thousands. Write it with digits and a "
            f"decimal point only or, if it is a vector, set `label_type: multi`. {NO_LABELS}"
        )
    if fraction:
        raise SeqmillError(
            f"the labels mix numbers such as {fraction} with words such as "
            f"{doubts.shown(words[0])}. If those mean no label, set {keys.ignoring(words)}. If all "
            f"are classes, set `label_type: class`. {NO_LABELS}"
        )
    if facts.get("many_labels"):
        raise SeqmillError(
            f"over {MOST_CLASSES:,} labels differ, and some are words, such as "
            f"{doubts.shown(words[0])}. If that means no label, set {keys.ignoring(words)}. If a "
            f"cell holds several labels, set `label_type`. {NO_LABELS}"
        )
    doubts.refuse_measurements(words)
    doubts.refuse_lists(words)
    doubts.refuse_words_among_numbers([*filter(NUMBER.fullmatch, cells), *words], False)
    return _word_scheme(cells, doubts)


def _guessed_whole_numbers(cells: list[str], doubts: Doubts) -> LabelScheme:
    numbers = list(filter(NUMBER.fullmatch, cells))
    bits = numbers and all(re.fullmatch("[01]{2,}", cell) for cell in numbers)
    if bits and len(set(map(len, numbers))) == 1 and numbers[0].startswith("0"):
        raise SeqmillError(
            f"labels such as {numbers[0]} may be vectors. If so, put spaces between their digits, "
            "and set `label_type: multi`. If not, set `label_type: class` or `label_type: number`."
        )
    values = set(map(float, numbers))
    # Beside other negative numbers, -100 is a value, which an integer `label` would hide.
    measured = IGNORE in values and sum(value < 0 for value in values) > 2
    if measured or any(abs(value) >= 2**53 for value in values):
        return Numbers(floats=True)
    return _numbered_classes(numbers, doubts)


def _class_scheme(facts: Facts, doubts: Doubts) -> LabelScheme:
    """Choose a scheme for `label_type: class`.

    Whole numbers are their own class ids, unless some have leading zeros, which make them names.
    """
    cells = facts["label_cells"]
    if facts.get("many_labels"):
        raise SeqmillError(f"the limit is {MOST_CLASSES:,} classes. {NO_LABELS}")
    given = [cell for cell in cells if cell.lower() not in shapes.MISSING]
    if given and all(map(_WHOLE_NUMBER.fullmatch, given)):
        scheme = _numbered_classes(given, doubts)
        doubts.refuse_negative_classes(int(float(cell)) for cell in given)
        return scheme
    doubts.refuse_words_among_numbers(given, True)
    return _word_scheme(cells, doubts)


def _numbered_classes(numbers: list[str], doubts: Doubts) -> LabelScheme:
    values = sorted({int(float(cell)) for cell in numbers} - {IGNORE})
    doubts.refuse_negative_mark(
        values,
        f"If it is a class, set `label_names: {yaml_list(map(str, values))}`. If the labels are "
        "measurements, set `label_type: number`.",
    )
    return Numbers()


def _word_scheme(cells: Collection[str], doubts: Doubts) -> LabelScheme:
    return Words(*_numbered_words(cells, doubts))


def _numbered_words(words: Collection[str], doubts: Doubts) -> tuple[list[str], dict[str, int]]:
    """Give the sorted classes that these words are, and each word's index among them."""
    doubts.refuse_no_label_marks(words)
    doubts.refuse_case_twins(words)
    names = sorted_classes(words)
    numbers = {folded(name): number for number, name in enumerate(names)}
    return names, {word: numbers[folded(word)] for word in words}


def _per_letter_scheme(facts: Facts, keys: LabelKeys) -> LabelScheme:
    items, doubts = set(facts["letter_classes"]), Doubts(facts, keys)
    if len(keys.names or []) > MOST_LETTER_CLASSES:
        raise SeqmillError(f"the limit is {MOST_LETTER_CLASSES:,} classes for each letter.")
    if keys.names:
        matcher, index = CellMatcher(keys), {name: n for n, name in enumerate(keys.names)}
        found = {item: matcher.name_of(item) for item in items if not matcher.ignores(item)}
        ids = {item: index[name] for item, name in found.items() if name is not None}
        return PerLetter(keys.names, ids, named=not all(map(NUMBER.fullmatch, keys.names)))
    # Letter case counts here, so `x` ignores `X` only where no item is `x`.
    ignored = [str(IGNORE), *(keys.ignore or [])]
    loose = CellMatcher(
        LabelKeys(None, [i for i in ignored if i not in items or NUMBER.fullmatch(i)])
    )
    items = {item for item in items.difference(ignored) if not loose.ignores(item)}
    numbers = {item: float(item) for item in sorted(items) if NUMBER.fullmatch(item)}
    if odd := [item for item, number in numbers.items() if number < 0 or not number.is_integer()]:
        raise SeqmillError(
            f"{odd[0]} is among the labels for each letter{doubts.place(odd[0])}, but a class is a "
            "word or a whole number from 0. "
            + (
                "A measurement for each letter is not read: put the values into classes first."
                if len(odd) > MOST_MARKS
                else "To have it mean -100, list it under `label_ignore`: set "
                f"{keys.ignoring(odd)}. If it is a class, set "
                f"`label_names: {yaml_list(sorted(items))}`."
            )
        )
    named = len(numbers) < len(items)
    count = len(items) if named else int(max(numbers.values(), default=0)) + 1
    if count > MOST_LETTER_CLASSES:
        raise SeqmillError(f"the limit is {MOST_LETTER_CLASSES:,} classes for each letter.")
    if not named:
        ids = {item: int(number) for item, number in numbers.items()}
        return PerLetter([str(number) for number in range(count)], ids)
    doubts.refuse_words_among_numbers(items, False)
    doubts.refuse_no_label_marks(items, usual_classes={"-", "."})  # DSSP's loop, and no base pair
    names = sorted(items)
    return PerLetter(names, {name: number for number, name in enumerate(names)}, named=True)


def _multi_scheme(facts: Facts, keys: LabelKeys) -> LabelScheme:
    forms, doubts = facts["multi_forms"], Doubts(facts, keys)
    if len(forms) > 1:
        one, other, *_ = sorted(forms.values())
        raise SeqmillError(
            "`label_type: multi` takes words, or vectors of one length throughout, but there are "
            f"both {one} and {other}."
        )
    if forms and "words" not in forms:
        kinds = facts["vector_kinds"]
        if "floats" not in kinds:
            doubts.refuse_negative_mark(map(int, facts["vector_values"]))
        return Numbers(keys.names, floats="floats" in kinds, length=int(*forms), binary=not kinds)
    from_lists = "labels_are_lists" in facts
    if keys.names:
        ids = {name: number for number, name in enumerate(keys.names)}
        return WordSets(keys.names, ids, from_lists=from_lists)
    separator = next((mark for mark in WORD_SEPARATORS if mark in facts["word_separators"]), " ")
    if len(facts[f"words_between_{separator}"]) > MOST_CLASSES:
        raise SeqmillError(f"the limit is {MOST_CLASSES:,} classes. {NO_LABELS}")
    ignores = CellMatcher(keys).ignores
    words = {word for word in facts[f"words_between_{separator}"] if not ignores(word)}
    if not words:
        return Numbers()
    if separator == " " and " " in facts["word_separators"]:
        doubts.refuse_spaces_in_names(facts["words_between_;"], words)
    elif facts["word_separators"]:
        doubts.refuse_other_separators(words, separator)
    return WordSets(*_numbered_words(words, doubts), separator, from_lists)

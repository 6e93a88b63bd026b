"""Refusing ambiguous label cells, with an error that gives the config line for each meaning."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import pairwise

from seqmill.base.arrays import IGNORE
from seqmill.base.errors import SeqmillError
from seqmill.labels import cells as shapes
from seqmill.labels.cells import NUMBER, folded
from seqmill.labels.facts import Facts
from seqmill.labels.matching import LabelKeys, yaml_list

NO_LABELS = "If they are no labels, set `label_column: ''`."
_SHORT_WORDS = {"no", "on", "up", "ok"}  # which, unlike `Co`, are the same in capitals
_ANSWERS = {"y", "n", "t", "f"}  # and so are these, unlike the alleles `A` and `a`
_MEASUREMENT = re.compile(r"[-+]?(\d*[.,]?\d+ ?%|\d+\.\d+ ?[^\d\s.][^\d\s]{0,9})")
_UNKNOWN_WORDS = {"unknown", "unk", "missing", "unlabeled", "unlabelled", "nd", "n.d.", "tbd"}


class Doubts:
    """Checks a dataset's distinct cells or items. Each `refuse_` method raises at one ambiguity."""

    def __init__(self, facts: Facts, keys: LabelKeys) -> None:
        self._places: Mapping[str, str] = facts.get("label_places", {})
        self._keys = keys
        self._takes_every_cell = keys.ignore == []
        self._classes: Callable[[Iterable[str]], list[str]] = (
            sorted if "letter_classes" in facts else sorted_classes  # there, letter case counts
        )

    def shown(self, cell: str) -> str:
        """Give a cell with the place where it first occurs, as `'NA' (a.csv, row 4)`."""
        return repr(cell[:60]) + self.place(cell)

    def place(self, cell: str) -> str:
        return f" ({self._places[cell]})" if cell in self._places else ""

    def refuse_no_label_marks(
        self, words: Collection[str], usual_classes: Collection[str] = ()
    ) -> None:
        """Raise at a word that may mean "no label".

        `NA` among `pos` and `neg` is no class, but among `HA` and `PB1` it is one.
        """
        marks = sorted(w for w in words if w not in usual_classes and _may_mean_no_label(w, words))
        if marks and not self._takes_every_cell:
            raise SeqmillError(
                f"the label {self.shown(marks[0])} may mean that there is none. If so, set "
                f"{self._keys.ignoring(marks)}. If it is a class, set "
                f"`label_names: {yaml_list(self._classes(words))}`."
            )

    def refuse_words_among_numbers(self, cells: Collection[str], said_classes: bool) -> None:
        """Raise at a mix of words and numbers: one stray word would renumber all the classes.

        With `said_classes`, several words, as the chromosomes `X` and `Y`, are not strays.
        """
        numbers = sorted(filter(NUMBER.fullmatch, cells), key=lambda cell: (float(cell), cell))
        words = sorted(set(cells).difference(numbers))
        if not (numbers and words):
            return
        odd = any(folded(w) in _UNKNOWN_WORDS or not any(map(str.isalnum, w)) for w in words)
        lone = len(words) == 1 < len(numbers) and all(float(n).is_integer() for n in numbers)
        if said_classes and (self._takes_every_cell or not (odd or lone)):
            return
        strays, others = (
            (numbers, "words") if len(numbers) == 1 < len(words) else (words, "numbers")
        )
        raise SeqmillError(
            f"the label {self.shown(strays[0])} stands among {others}. If it means that there is "
            f"none, set {self._keys.ignoring(strays)}. If all are classes, set "
            f"`label_names: {yaml_list([*numbers, *self._classes(words)])}`."
        )

    def refuse_negative_mark(self, values: Iterable[int], otherwise: str = "") -> None:
        """Raise at a lone negative number below classes from 0 or 1, as it may mean "no label".

        The two classes -1 and 1 pass. So do measurements, which have gaps or several negative
        values.
        """
        distinct = set(values) - {IGNORE}
        negative = [value for value in distinct if value < 0]
        classes = distinct.difference(negative)
        count_up = min(classes, default=0) <= 1 and 2 * len(classes) >= max(classes, default=0)
        if len(negative) == 1 and count_up and distinct != {-1, 1} and not self._takes_every_cell:
            mark = str(negative[0])
            raise SeqmillError(
                f"the label {self.shown(mark)} is below 0, where classes start. If it means that "
                f"there is none, set {self._keys.ignoring([mark])}. "
                + (otherwise or "To keep it as it is, set `label_ignore: []`.")
            )

    def refuse_negative_classes(self, values: Iterable[int]) -> None:
        """Raise at negative classes, since a model's classes count from 0.

        The pair -1 and 1 passes, as batches renumber it. Others need `label_names`.
        """
        classes = sorted(set(values) - {IGNORE})
        if min(classes, default=0) < 0 and classes != [-1, 1] and not self._takes_every_cell:
            marks = [str(value) for value in classes if value < 0]
            raise SeqmillError(
                f"the class {self.shown(marks[0])} is below 0, where a model's classes start. To "
                f"number them from 0, set `label_names: {yaml_list(map(str, classes))}`. If those "
                f"below 0 mean no label, set {self._keys.ignoring(marks)}."
            )

    def refuse_case_twins(self, words: Collection[str]) -> None:
        """Raise at labels that differ only in letter case and may be different classes.

        `pos`, `Pos` and `POS` are one word, but cobalt is not carbon monoxide.
        """
        spellings = defaultdict(set)
        for word in words:
            if not word.islower() or (len(word) == 1 and word not in _ANSWERS):
                spellings[folded(word)].add(shapes.normalized(word).rstrip(".\0"))
        twins = [sorted(same) for same in spellings.values() if _may_differ(same)]
        if twins:
            one, other, *_ = min(twins)
            apart = sorted({*sorted_classes(words)}.union(*twins), key=lambda w: (folded(w), w))
            raise SeqmillError(
                f"the labels {self.shown(one)} and {self.shown(other)} differ only in letter case. "
                f"If they are two classes, set `label_names: {yaml_list(apart)}`. If they are one, "
                f"set `label_names: {yaml_list(sorted_classes(words))}`."
            )

    def refuse_measurements(self, words: Collection[str]) -> None:
        """Raise if most words are like `12%` or `0.5 nM`: each value would become a class."""
        found = sorted(filter(_MEASUREMENT.fullmatch, words))
        if 2 * len(found) > len(words):
            raise SeqmillError(
                f"the label {self.shown(found[0])} looks like a number with a unit. For a "
                "regression, write the numbers alone. If they are classes, set "
                "`label_type: class`."
            )

    def refuse_lists(self, cells: Collection[str]) -> None:
        """Raise at a cell that looks like a list of labels.

        Commas and spaces also occur within names, so they count only if the parts recur.
        """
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
                raise SeqmillError(
                    f"the label {self.shown(cell)} looks like a list. For several labels per "
                    "record, set `label_type: multi`. If it is one, set `label_type: class`. "
                    + NO_LABELS
                )

    def refuse_other_separators(self, words: Collection[str], separator: str) -> None:
        """Raise at a word that may be several classes with another separator between them.

        Where `;` separates the classes, `a,b` may be two of them that were typed another way.
        """
        parts_of = {word: re.split(r"\s*[|,]\s*", word) for word in words}
        uses = Counter(part for parts in parts_of.values() for part in set(parts))
        for word, parts in sorted(parts_of.items()):
            pieces = parts if len(parts) > 1 else word.split()
            all_classes = all(p in parts_of or re.fullmatch(r"\w+:\d+", p) for p in pieces)
            recurs = (
                ", " not in word
                and len(parts) > 1
                and any(uses[part] > 1 and not part.isdigit() for part in parts)
            )
            if len(pieces) > 1 and (all_classes or recurs):
                others = set(words) - {word}
                raise SeqmillError(
                    f"{self.shown(word)} may be several classes, though '{separator}' separates "
                    f"them elsewhere. If so, set `label_names: "
                    f"{yaml_list(sorted_classes(others.union(pieces)))}`. If it is one, set "
                    f"`label_names: {yaml_list(sorted_classes(words))}`."
                )

    def refuse_spaces_in_names(self, cells: Collection[str], words: Collection[str]) -> None:
        """Raise if spaces are the only separator, and a cell such as `cell wall` may be one class.

        The sign is a word, other than an id with digits, that always has the same neighbour. It
        does not count if some cell is made of words that each stand alone elsewhere.
        """
        alone = set(cells)
        if any(" " in cell and alone.issuperset(cell.split()) for cell in cells):
            return
        before, after = defaultdict(set), defaultdict(set)
        for cell in cells:
            for left, right in pairwise(["", *cell.split(), ""]):
                after[left].add(right)
                before[right].add(left)
        for cell in sorted(cells):
            for word in cell.split():
                tied = any(
                    len(side) == 1 and "" not in side for side in (before[word], after[word])
                )
                if tied and not re.search(r"\d", word):
                    raise SeqmillError(
                        f"{self.shown(cell)} may be one class or several, since no label has a ; | "
                        "or comma. If it is one, set "
                        f"`label_names: {yaml_list(sorted_classes(cells))}`. If spaces separate "
                        f"them, set `label_names: {yaml_list(sorted_classes(words))}`."
                    )


def sorted_classes(words: Iterable[str]) -> list[str]:
    """Sort words whatever their letter case, with one spelling of each."""
    spellings = {
        folded(word): word for word in sorted(words, key=lambda w: (w[-1:] not in ".\0", w))
    }
    return [spellings[key] for key in sorted(spellings)]


def _may_mean_no_label(word: str, words: Collection[str]) -> bool:
    if word in ("Na", "None"):  # sodium, or a grade, unless it alone is written so
        return not any(other.istitle() for other in words if other != word)
    if word in ("-", "."):  # strands, grades and brackets
        return not any(re.search(r"[+()]", other) and len(other) < 4 for other in words)
    return word.lower() in shapes.NO_LABEL_MARKS


def _may_differ(spellings: set[str]) -> bool:
    """Tell whether spellings that differ only in letter case may be different things."""
    word = min(spellings).lower()
    letters = sum(map(str.isalpha, word))
    is_word = word in _SHORT_WORDS or letters >= (5 if re.search(r"\d", word) else 3)
    usual = {word.upper(), word.capitalize(), word.title()}
    return len(spellings) > 1 and not (is_word and spellings <= usual)

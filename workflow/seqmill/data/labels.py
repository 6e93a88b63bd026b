"""A dataset's classes: their names, and what the label cells of its tables mean.

Whether "1" is a number or a word, and which id a word gets, depends on all the splits. So
extraction keeps the cells as text and notes what it saw, and encoding gives them their values.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import IGNORE, Array, Ragged, downcast
from seqmill.base.errors import SeqmillError, warn
from seqmill.data import indexes

Facts = dict[str, Any]

SPLICE_CLASSES = ["none", "acceptor", "donor"]  # the order of SpliceAI and OpenSpliceAI
MOST_CLASSES = 100_000
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}  # among numbers

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[-+]?(\d[\d.]*,[\d.,]+|\d{1,3}([\s'\u2019]\d{3})+([.,]\d+)?)")


def note_labels(facts: Facts, cells: Iterable[str]) -> None:
    """Add a batch's label cells to the facts. Of fractional numbers, one example is enough."""
    for cell in set(cells) - {""}:
        if _NUMBER.fullmatch(cell) and not float(cell).is_integer():
            facts["label_fraction"] = min(facts.get("label_fraction", cell), cell)
        elif len(seen := facts.setdefault("label_cells", set())) <= MOST_CLASSES or not (
            _NUMBER.fullmatch(cell) or len(seen) > 2 * MOST_CLASSES
        ):
            seen.add(cell)


def merged_facts(parts: Iterable[Facts]) -> Facts:
    """In a form that JSON holds, whatever the order in which they were seen."""
    merged: Facts = {}
    cells: set[str] = set()
    for facts in parts:
        cells.update(facts.get("label_cells", ()))
        merged |= facts
    if len(cells) > MOST_CLASSES:  # too many for classes: keep what shows that they are not numbers
        words = sorted(cell for cell in cells if not _is_number_or_missing(cell))
        merged["many_labels"], cells = True, set(words[:1])
    if "label_cells" in merged:
        merged["label_cells"] = sorted(cells)
    return dict(sorted(merged.items()))


@dataclass(frozen=True)
class LabelScheme:
    kind: str | None  # "words", "integers" or "floats"; None where no cell has a label
    names: list[str] | None = None

    @classmethod
    def of_dataset(cls, name: str, index_paths: Iterable[Path]) -> "LabelScheme":
        facts = merged_facts(indexes.read_index(path)["facts"] for path in index_paths)
        cells, fraction = facts.get("label_cells", []), facts.get("label_fraction")
        words = [cell for cell in cells if not _is_number_or_missing(cell)]
        has_numbers = fraction or facts.get("many_labels") or any(map(_NUMBER.fullmatch, cells))
        if has_numbers and not words:
            huge = any(abs(float(cell)) >= 2**53 for cell in filter(_NUMBER.fullmatch, cells))
            return cls("floats" if fraction or huge else "integers")
        problem = None
        if words and all(map(_GROUPED.fullmatch, words)):
            problem = (
                f"the label {words[0]!r} may be a decimal or in thousands. Write it with digits "
                "and a decimal point only"
            )
        elif fraction:
            problem = f"the labels mix numbers such as {fraction} with words such as {words[0]!r}"
        elif facts.get("many_labels"):
            problem = (
                f"the labels are words, such as {words[0]!r}, and over {MOST_CLASSES:,} differ"
            )
        if problem:
            raise SeqmillError(
                f"datasets.{name}: {problem}. If they are no labels, set `label_column: ''`."
            )
        if has_numbers:  # chromosomes are such classes, but so is a typo among 0 and 1
            warn(
                f"datasets.{name}: the labels mix whole numbers with words such as {words[0]!r}, "
                "so all count as words, and a row's `label` is an index into `label_names`."
            )
        spellings = {_folded(cell): cell for cell in cells}
        return cls("words", [spellings[key] for key in sorted(spellings)]) if cells else cls(None)

    def values(self, cells: Ragged) -> Array | None:
        """A missing label is IGNORE, or NaN among floats."""
        if self.kind is None:
            return None
        if self.names is not None:
            ids = {_folded(name): number for number, name in enumerate(self.names)}
            return downcast(
                np.array([ids.get(_folded(cell), IGNORE) for cell in cells.to_strings()])
            )
        numbers = np.array(
            [float(c) if _NUMBER.fullmatch(c) else math.nan for c in cells.to_strings()]
        )
        if self.kind == "floats":
            return numbers
        return downcast(np.nan_to_num(numbers, nan=IGNORE).astype(np.int64))


def class_names(facts: Facts, configured: list[str] | None) -> list[str] | None:
    """For labels that a source gives as classes."""
    classes = facts.get("classes")
    if configured is not None or classes is None:
        return configured
    return SPLICE_CLASSES if classes == len(SPLICE_CLASSES) else [str(c) for c in range(classes)]


def _folded(word: str) -> str:
    """So that "Café" and "café" are one class, however the accent is encoded."""
    return unicodedata.normalize("NFKC", word).casefold()


def _is_number_or_missing(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in MISSING

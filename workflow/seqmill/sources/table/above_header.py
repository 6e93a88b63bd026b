"""Telling a title above a table's header from rows of data, which must not be lost."""

import re
from collections.abc import Sequence

from seqmill.labels.cells import NUMBER

# What a cell of sequence looks like. A title word such as "Proteins" mixes its cases.
_SEQUENCE = {
    "dna": re.compile(r"[ACGTUNacgtun\s]{2,}|[ACGTUNBDHKMRSVWY\s]{12,}"),
    "protein": re.compile(r"[A-Z]{2,}\*?|[a-z]{2,}\*?|[A-Za-z]{25,}\*?|([A-Z] ){4,}[A-Z]"),
    "glycan": re.compile(r"WURCS=.*|\S*\([ab?]?[\d?]-\S*"),
}
SHORTEST_SURE_PROTEIN = 9


def reads_as_data(
    cells: Sequence[str], column: int, below: Sequence[Sequence[str]], alphabet: str
) -> bool:
    """Tell whether a row as wide as the header is like the rows `below` it.

    Its cell in the sequence's `column` must suit the alphabet, and each other cell must be a
    number, a word or empty like some cell below it.
    """
    sequence = cells[column].strip()
    others = [(n, cell.strip()) for n, cell in enumerate(cells) if n != column]
    columns = {n: {row[n].strip() for row in below if n < len(row)} for n, _ in others}
    if any(_form(cell) not in map(_form, columns[n]) for n, cell in others if columns[n]):
        return False
    recurs = any(cell and cell in columns[n] for n, cell in others)
    has_digits = any(re.search(r"\d", cell) for _, cell in others)
    if alphabet == "text":
        return _form(sequence) == "word" and (recurs or (has_digits and sequence.count(" ") > 1))
    if alphabet == "protein" and len(sequence) < SHORTEST_SURE_PROTEIN:  # it may be any word
        lower_case = any(row[column].islower() for row in below if column < len(row))
        if not (recurs or has_digits) or (sequence.islower() and not lower_case):
            return False
    return bool(_SEQUENCE[alphabet].fullmatch(sequence))


def _form(cell: str) -> str:
    return "number" if NUMBER.fullmatch(cell) else "word" if cell else "empty"

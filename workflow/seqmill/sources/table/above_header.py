"""Telling a title above a table's header from rows of data, which must not be lost."""

import re
from collections.abc import Sequence

from seqmill.data.labels.cells import NUMBER

# What a cell of sequence looks like. A title word such as "Proteins" mixes its cases.
_SEQUENCE = {
    "dna": re.compile(r"[ACGTUNacgtun\s]{2,}|[ACGTUNBDHKMRSVWY\s]{12,}"),
    "protein": re.compile(r"[A-Z]{2,}\*?|[a-z]{2,}\*?|[A-Za-z]{25,}\*?|([A-Z] ){4,}[A-Z]"),
    "glycan": re.compile(r"WURCS=.*"),
}
SHORTEST_LONE_PROTEIN = 9


def reads_as_data(
    cells: Sequence[str], column: int, below: Sequence[Sequence[str]], alphabet: str
) -> bool:
    """Tell whether a row as wide as the header is like the rows `below` it.

    Its cell in the sequence's `column` must suit the alphabet, and its others their columns.
    """
    sequence = cells[column].strip()
    others = [(n, cell.strip()) for n, cell in enumerate(cells) if n != column]
    columns = {n: {row[n].strip() for row in below if n < len(row)} for n, _ in others}
    if any(
        cell and columns[n] - {""} and _is_number(cell) not in map(_is_number, columns[n])
        for n, cell in others
    ):
        return False
    if alphabet == "text":
        alike = any(_is_number(cell) or (cell and cell in columns[n]) for n, cell in others)
        return bool(sequence) and not _is_number(sequence) and alike
    if alphabet == "protein" and len(sequence) < SHORTEST_LONE_PROTEIN:  # it may be any word
        lower_case = any(row[column].islower() for row in below if column < len(row))
        if not others or (sequence.islower() and not lower_case):
            return False
    return bool(_SEQUENCE[alphabet].fullmatch(sequence))


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))

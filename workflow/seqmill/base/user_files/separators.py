"""Finding what separates a file's columns.

The file's first lines are parsed with each separator, and the one whose rows fit best is taken.
What fits is up to the reader: a header that it knows, or so many columns.
"""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, tee
from typing import Any, NamedTuple

from seqmill.base.errors import SeqmillError

SEPARATORS = "\t,;|"  # a single column gets the tab, which no sequence holds
SAMPLED_ROWS = 200  # empty ones aside
SAMPLED_CHARACTERS = 100_000  # of a line


class SampledRow(NamedTuple):
    """A row near a table's top, as parsed with one candidate separator or read from one sheet."""

    dialect: str  # the separator or the sheet
    lines: range  # among the sampled ones
    cells: list[str]
    spaced: bool = False  # whether a space follows the separator, as in a sentence


def sample_rows(
    lines: Iterable[str], separators: str, quote: str | None = '"'
) -> tuple[list[SampledRow], list[int]]:
    """Parse the first lines that are not empty with each separator. Also return their numbers."""
    filled = (
        (number, line[:SAMPLED_CHARACTERS])
        for number, line in enumerate(lines, 1)
        if line.strip(SEPARATORS + " \n")
    )
    sample = dict(islice(filled, SAMPLED_ROWS))
    texts, rows = list(sample.values()), []
    for mark in separators:
        reader, start = csv.reader(texts, delimiter=mark, quotechar=quote, skipinitialspace=True), 0
        with suppress(csv.Error):  # reading the whole file reports it
            for cells in reader:
                spaced = f"{mark} " in texts[start]
                rows.append(SampledRow(mark, range(start, reader.line_num), cells, spaced))
                start = reader.line_num
    return rows, list(sample)


def best_separators(
    rows: list[SampledRow], separators: str, fit: Callable[[list[SampledRow]], Any]
) -> list[str]:
    """Return the separators whose sampled rows have the highest `fit`, in the given order."""
    fits = {mark: fit([row for row in rows if row.dialect == mark]) for mark in separators}
    return [mark for mark in separators if fits[mark] == max(fits.values())]


def split_rows(
    path: str, lines: Iterable[str], separators: str, fit: Callable[[list[SampledRow]], Any]
) -> Iterator[list[str]]:
    """Yield each row's cells, stripped and without empty ones at the end, by the best separator."""
    first, lines = tee(lines)
    mark, *_ = best_separators(sample_rows(first, separators)[0], separators, fit)
    del first  # or `tee` would keep every line for it
    # The added line is an empty row, unless a quote mark was left open.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=mark, skipinitialspace=True)
    number = 0
    try:
        for number, row in enumerate(reader, 1):  # noqa: B007
            yield trimmed(row)
    except csv.Error:  # the next row's cell has grown past the library's limit
        number += 1
    else:
        if not row:
            return
    raise SeqmillError(f'{path}, row {number:,}: a cell that starts with " must end with one.')


def trimmed(row: list[str]) -> list[str]:
    """Strip a row's cells, and drop the empty ones that spreadsheets add at its end."""
    cells = [*map(str.strip, row)]
    while cells and not cells[-1]:
        cells.pop()
    return cells

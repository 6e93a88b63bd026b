"""Telling a header from data in a table whose columns the config names with `columns`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar

from seqmill.base.errors import SeqmillError
from seqmill.config.keys.sources import TableKeys
from seqmill.labels.cells import NUMBER
from seqmill.labels.matching import yaml_list
from seqmill.sources.table.above_header import reads_as_data
from seqmill.sources.table.header import MOST_SUBTITLES, header_name, is_a_header

ROWS_LOOKED_AT = 30
_USUAL_SEQUENCE_NAMES = {"seq", "seqs", "sequence", "sequences", "text", "sentence", "protein"}

Row = tuple[int, list[str]]  # its line, and its cells
Passed = TypeVar("Passed")  # a batch of rows that were read at once


def without_headers(
    path: str, columns: list[str], rows: Iterable[Row | Passed], options: TableKeys
) -> Iterator[Row | Passed]:
    """Leave out each row that repeats `columns`, and the title above the first.

    Raises at a header that disagrees with `columns`.
    """
    rows = iter(rows)
    top = list(islice(rows, ROWS_LOOKED_AT))
    start = _first_data_row(path, columns, [row for row in top if isinstance(row, tuple)], options)
    for row in chain(top[start:], rows):
        if not isinstance(row, tuple) or not is_a_header(row[1], columns, options):
            yield row
        elif _has_other_order(row[1], columns):
            raise _other_header(path, *row)


def _first_data_row(path: str, columns: list[str], top: list[Row], options: TableKeys) -> int:
    column, width = columns.index(options.sequence_name), len(list(filter(None, columns)))
    table = [cells + [""] * (len(columns) - len(cells)) for _, cells in top]
    for index, cells in enumerate(table[: MOST_SUBTITLES + 1]):
        names = list(map(header_name, cells))
        if all(name == wanted for name, wanted in zip(names, columns, strict=False) if wanted):
            return index + 1
        is_short = sum(map(bool, names)) < width or (width == 1 and options.alphabet != "text")
        if not is_short or reads_as_data(
            cells[: len(columns)], column, table[index + 1 :], options.alphabet
        ):
            break
    if (
        table
        and not is_a_header(table[0], columns, options)
        and _names_columns(table, columns, column)
    ):
        raise _other_header(path, *top[0])
    return 0


def _names_columns(table: list[list[str]], columns: list[str], column: int) -> bool:
    """Tell whether the first row seems a header, though it lacks the sequence column's name."""
    first = list(map(header_name, table[0]))
    below = [list(map(header_name, cells)) for cells in table[1:]]
    if first[column] in _USUAL_SEQUENCE_NAMES and not any(map(NUMBER.fullmatch, first)):
        return all(cells[column] not in _USUAL_SEQUENCE_NAMES for cells in below)
    return any(
        name and first[place] == name and all(cells[place] != name for cells in below)
        for place, name in enumerate(columns)
    )


def _has_other_order(cells: Sequence[str], columns: list[str]) -> bool:
    names = enumerate(map(header_name, cells))
    return any(name and name in columns and columns.index(name) != place for place, name in names)


def _other_header(path: str, line: int, cells: list[str]) -> SeqmillError:
    from_file = [header_name(cell)[:40] for cell in cells if cell.strip()]
    return SeqmillError(
        f"{path}, row {line:,} looks like a header, but differs from `columns`. If it is one, "
        f"leave that key out or set `columns: {yaml_list(from_file)}`, and name the right ones "
        "with `sequence_column` and `label_column`. If it is data, give the columns names that it "
        "lacks."
    )

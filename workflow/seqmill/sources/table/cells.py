"""Pairing the cells of a table's rows with the column names in its header."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.separators import SEPARATORS
from seqmill.config.input_files import InputFile
from seqmill.config.keys.section import as_list
from seqmill.config.keys.sources import TableKeys
from seqmill.sources.base import ReadState
from seqmill.sources.table.header import (
    filled_width,
    has_sequence_column,
    header_name,
    is_a_header,
)
from seqmill.sources.table.named_columns import Passed, without_headers

_KEEP_APART_HINT = "Keep such files apart, and list them in `path`."


class TableRow(NamedTuple):
    """A row of data: its line, its cells by column name and, if it is bad, the reason."""

    line: int
    cells: dict[str, Any]  # by lower-case name
    fault: str | None = None


def special_columns(options: TableKeys) -> tuple[str, str, str]:
    """Return the names of the sequence, id and label columns.

    Unless the config sets them, the last two are `id` and `label`.
    """
    id_column = "id" if options.id_column is None else options.id_column
    return options.sequence_name, id_column, options.label_field


def column_names(infile: InputFile, header: Iterable[Any], options: TableKeys) -> list[str]:
    """Return a header's names in lower case. A repeated name gets its column's number.

    `Note, Seq, note` gives `note, seq, note_3`. An empty name stays empty.
    """
    names: list[str] = []
    taken: set[str] = set()
    for name in map(header_name, header):
        if name and name in taken:
            if name in (
                *special_columns(options),
                *options.label_columns,
                *as_list(options.sequence_column),
            ):
                raise SeqmillError(f"{infile.path}: two columns are named '{name}'.")
            name = f"{name}_{len(names) + 1}"
        names.append(name)
        taken.add(name)
    return names


def rows_below_header(
    infile: InputFile,
    header: Sequence[str],
    rows: Iterable[tuple[int, list[str]] | Passed],
    state: ReadState[TableKeys],
) -> Iterator[TableRow | Passed]:
    """Turn each (line, cells) below a header, or under the config's `columns`, into a `TableRow`.

    Empty rows, comments and repeats of the header are skipped. A row that is too wide, or is
    another header, gets a fault. What is no tuple is passed on as it is.
    """
    options = state.options
    named = [(n, name) for n, name in enumerate(column_names(infile, header, options)) if name]
    width = len(header) if options.columns else filled_width(header)
    heads = list(map(header_name, header[:width]))
    may_have_comments = options.alphabet != "text"

    def data_rows() -> Iterator[tuple[int, list[str]] | Passed]:
        for row in rows:
            if not isinstance(row, tuple):
                yield row
                continue
            filled = filled_width(cells := row[1])
            if filled == 1 and may_have_comments and cells[0].startswith("#"):
                state.counts["comment_lines"] += 1
            elif filled:
                yield row

    kept = (
        without_headers(infile.path, heads, data_rows(), options)
        if options.columns
        else data_rows()
    )
    for row in kept:
        if not isinstance(row, tuple):
            yield row
            continue
        (line, cells), filled, fault = row, filled_width(row[1]), None
        if is_a_header(cells, heads, options):  # of a file that was joined to this one
            if list(map(header_name, cells[:filled])) == heads:
                continue
            fault = f"this is another header, with other columns. {_KEEP_APART_HINT}"
        elif filled > width:
            fault = (
                f"the row has {filled} cells, but "
                f"{'`columns`' if options.columns else 'the header'} "
                f"has {width}. A cell that holds the separator, as WURCS holds commas, must be in "
                "double quotes."
            )
        elif width > 1 == len(cells) and _splits_into_a_header(cells[0], options):
            fault = f"this is another header, with another separator. {_KEEP_APART_HINT}"
        count = len(cells)
        yield TableRow(line, {name: cells[n] if n < count else "" for n, name in named}, fault)


def _splits_into_a_header(line: str, options: TableKeys) -> bool:
    """Tell whether a line would name the sequence column if it were cut at some separator."""
    parts = (line.split(separator) for separator in SEPARATORS if separator in line)
    return any(has_sequence_column(cells, options) for cells in parts)

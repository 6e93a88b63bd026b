"""Finding a table's header row, which may have title lines above it."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from seqmill.base.errors import SeqmillError, comma_list, count_of, warn
from seqmill.base.user_files.separators import SampledRow
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TableKeys
from seqmill.labels.cells import NUMBER
from seqmill.sources.base import as_text
from seqmill.sources.table.above_header import reads_as_data

MOST_SUBTITLES = 5
NO_HEADER_HINT = (
    "If the file has no header, name its columns with `columns`, as in [sequence, label]."
)
_PROSE = re.compile(r": |^(and|or) |\s\S+\s")  # a colon, a list's end, or three words


class NoSequenceColumn(SeqmillError):
    """A table in which no row is a header with the sequence's column."""


def find_header(
    infile: InputFile, rows: list[SampledRow], options: TableKeys, line_of: Callable[[int], int]
) -> SampledRow:
    """Pick the header: the first sampled row that names the sequence column and is no title.

    A title may name it too, and so may a row of data. An earlier row gives way to a later one that
    makes the better header, unless data comes between them. `line_of` turns a row's place
    in the sample into its line in the file.
    """
    rows = sorted(rows, key=lambda row: row.lines.start)
    candidates = [row for row in rows if has_sequence_column(row.cells, options)]
    candidate_lines = {row.lines.start for row in candidates}

    def data_rows(header: SampledRow) -> list[SampledRow]:
        """Return the later rows whose width fits this header."""
        width = filled_width(header.cells)
        return [
            row
            for row in rows
            if row.dialect == header.dialect and row.lines.start > header.lines.start
            if row.lines.start not in candidate_lines
            if min(width, 2) <= len(row.cells) and filled_width(row.cells) <= width
        ]

    def score(header: SampledRow) -> tuple[int, ...]:
        lines = sum(len(row.lines) for row in data_rows(header))
        usual = {"id", "label"}.intersection(map(header_name, header.cells))
        return not _reads_as_prose(header), lines, len(usual)

    header = candidates[0] if candidates else _likeliest_header(rows)
    for candidate in candidates[1:]:
        between = sum(row.lines.start < candidate.lines.start for row in data_rows(header))
        if between > (MOST_SUBTITLES if _reads_as_prose(header) else 0):
            break
        wider = (
            filled_width(header.cells) == 1 < filled_width(candidate.cells) and not candidate.spaced
        )
        if (*score(candidate), wider) > (*score(header), False):
            header = candidate
    require_columns(infile, header.cells, options)
    above = [r for r in rows if r.dialect == header.dialect and r.lines.start < header.lines.start]
    later = [r for r in rows if r.dialect == header.dialect and r.lines.start > header.lines.start]
    _refuse_data_as_header(infile, header, [row.cells for row in later], options)
    below = [row.cells for row in data_rows(header)]
    _check_rows_above(infile.path, line_of(header.lines.start), header, above, below, options)
    return header


def _refuse_data_as_header(
    infile: InputFile, header: SampledRow, below: list[list[str]], options: TableKeys
) -> None:
    """Raise if a numeric `sequence_column` has matched a cell of data, not a header.

    A `sequence_column` such as 0 is a column's name, not its position.
    """
    name = options.sequence_name
    column = list(map(header_name, header.cells)).index(name)
    cells = [row[column].strip() for row in below if column < len(row)]
    if NUMBER.fullmatch(name) and all(map(NUMBER.fullmatch, filter(None, cells))):
        raise SeqmillError(
            f"{infile.path}: `sequence_column: {name}` is a column's name, not its place, and no "
            f"column of sequences has that name. {NO_HEADER_HINT}"
        )


def _check_rows_above(
    path: str,
    line: int,
    header: SampledRow,
    above: list[SampledRow],
    below: list[list[str]],
    options: TableKeys,
) -> None:
    """Stop if rows of data stand above the header, and warn if they may."""
    column = list(map(header_name, header.cells)).index(options.sequence_name)
    width = filled_width(header.cells)
    remarks = ("#", "sep=")
    above = [row for row in above if not "".join(row.cells).startswith(remarks)]
    as_wide = [r for r in above if filled_width(r.cells) <= width <= len(r.cells)]
    as_wide = [row for row in as_wide if not has_sequence_column(row.cells, options)]
    if any(reads_as_data(r.cells[:width], column, below, options.alphabet) for r in as_wide):
        raise SeqmillError(
            f"{path}: rows of data stand above the header, at line {line:,}. Move the header to "
            "the top. If files were joined, keep them apart, and use `columns` for one with none. "
            "If that is a title, start it with #."
        )
    full = [r for r in as_wide if filled_width(r.cells) == width and not _reads_as_prose(r)]
    if len(above) > MOST_SUBTITLES or len(full) > (width == 1):
        warn(
            f"{path}: {count_of(len(above), 'line')} above the header, at line {line:,}, "
            f"{'is' if len(above) == 1 else 'are'} taken for a title and left out."
        )


def has_sequence_column(cells: Iterable[str], options: TableKeys) -> bool:
    """Tell whether one of the cells is the name of the sequence column."""
    return options.sequence_name in map(header_name, cells)


def is_a_header(cells: list[str], heads: list[str], options: TableKeys) -> bool:
    """Tell whether a row among the data is a header, because it names the sequence column.

    A document or a note may be just that name. So in a text dataset, or in another column, the row
    must hold a second column's name too.
    """
    column = options.sequence_name
    if not any(cell.strip().lower() == column for cell in filter(None, cells) if len(cell) < 200):
        return False
    named = [header_name(cell) if len(cell) < 200 else "" for cell in cells]
    in_its_place = options.alphabet != "text" and named.index(column) == heads.index(column)
    return in_its_place or len(set(filter(None, named)) & set(heads)) > 1


def require_columns(infile: InputFile, header: Iterable[Any], options: TableKeys) -> None:
    """Raise if the header lacks a column that the options name. `LabelField` checks labels."""
    names = list(filter(None, map(header_name, header)))
    for key, name in options.required_columns.items():
        if name not in names and key != "label_column":
            hint = f" {NO_HEADER_HINT}" if key == "sequence_column" else ""
            error = NoSequenceColumn if key == "sequence_column" else SeqmillError
            raise error(
                f"{infile.path}: {missing_column(key.removesuffix('[1]'), name, names)}{hint}"
            )


def missing_column(key: str, wanted: str, names: Iterable[str]) -> str:
    """Return the message that the column `wanted`, set by the config's `key`, is missing."""
    found = comma_list((name[:40] for name in names), 30)
    return f"there is no column '{wanted}'. There are: {found}. Name the right one with `{key}`."


def header_name(cell: Any) -> str:
    """Return a header cell as a column name: stripped, and in lower case."""
    return as_text(cell).strip().lower()


def filled_width(cells: Sequence[str]) -> int:
    """Count a row's cells, without the empty ones that spreadsheets add at its end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _reads_as_prose(row: SampledRow) -> bool:
    """Tell whether a row looks like a title or a sentence, and not like column names."""
    names = list(map(header_name, row.cells))
    return any(name.endswith(":") or (row.spaced and _PROSE.search(name)) for name in names)


def _likeliest_header(rows: list[SampledRow]) -> SampledRow:
    """Guess the header when no row names the sequence column, so that the error can list columns.

    Rows without digits are preferred, since data has digits more often than a header.
    """
    wordy = [row for row in rows if not any(map(str.isdigit, "".join(row.cells)))]
    plain = [row for row in wordy if not _reads_as_prose(row)]
    first = [row for row in rows if row.lines.start == rows[0].lines.start]
    return max(plain or wordy or first, key=lambda row: filled_width(row.cells))

"""Finding a table's header row, which may have title lines above it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.config.registry import Settings
from seqmill.sources.base import InputFile
from seqmill.sources.entries import as_text

SAMPLED_ROWS = 200  # the header is among this many rows, empty ones aside
MOST_SUBTITLES = 5
SEPARATORS = "\t,;|"  # with a single column the first one is taken, which no sequence holds
_PROSE = re.compile(r": |^(and|or) |\s\S+\s")  # a colon, a list's end, or three words


class SampledRow(NamedTuple):
    """A row near a table's top, as parsed with one candidate separator or read from one sheet."""

    dialect: str  # the separator or the sheet
    lines: range  # among the sampled ones
    cells: list[str]
    spaced: bool = False  # whether a space follows the separator, as in a sentence


def find_header(infile: InputFile, rows: list[SampledRow], options: Settings) -> SampledRow:
    """Pick the header: the first sampled row that names the sequence column and is no title.

    A title may name it too, and so may a row of data. An earlier row gives way to a later one that
    makes the better header, unless data comes between them.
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
    return header


def has_sequence_column(cells: Iterable[str], options: Settings) -> bool:
    """Tell whether one of the cells is the name of the sequence column."""
    return options["sequence_column"] in map(header_name, cells)


def require_columns(infile: InputFile, header: Iterable[Any], options: Settings) -> None:
    """Raise if the header lacks a sequence, id or label column that the options name."""
    names = list(filter(None, map(header_name, header)))
    for key in ("sequence_column", "id_column", "label_column"):
        if options[key] and options[key] not in names:
            raise SeqmillError(f"{infile.path}: {missing_column(key, options[key], names)}")


def missing_column(key: str, wanted: str, names: Iterable[str]) -> str:
    """Word the error that the column `wanted`, set by the config's `key`, is not in `names`."""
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

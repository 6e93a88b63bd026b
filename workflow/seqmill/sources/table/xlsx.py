"""Reading the rows of an xlsx file, from the one sheet that holds the table."""

import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.separators import SAMPLED_ROWS, SampledRow
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TableKeys
from seqmill.sources.base import ReadState, as_text
from seqmill.sources.table.cells import TableRow, rows_below_header
from seqmill.sources.table.header import find_header, has_sequence_column

# A sheet need not store its empty cells, so a small file can hold billions of them.
MOST_EMPTY_CELLS = 100_000_000
EMPTY_CELLS_PER_FILLED_ONE = 100  # that do not count towards the limit
LAST_ROW = 1_048_576  # Excel's
_DAMAGE = (EOFError, LookupError, OSError, SyntaxError, TypeError, ValueError, zlib.error)


def xlsx_rows(
    infile: InputFile, stream: IO[bytes], state: ReadState[TableKeys]
) -> Iterator[TableRow]:
    try:
        sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise _damaged(infile) from error
    sampled = [
        SampledRow(sheet.title, range(line, line + 1), cells)
        for sheet in sheets
        for line, cells in islice(_filled_rows(infile, sheet), SAMPLED_ROWS)
    ]
    if not sampled:
        return
    options, columns = state.options, state.options.columns
    holding = {row.dialect for row in sampled if columns or has_sequence_column(row.cells, options)}
    if len(holding) > 1:
        what = "rows" if columns else f"a column '{options.sequence_name}'"
        raise SeqmillError(
            f"{infile.path}: the sheets {' and '.join(map(repr, sorted(holding)))} each have "
            f"{what}. Save each sheet that you want as a file of its own."
        )
    if columns:  # the table may not start in column A
        margin = min(next(n for n, cell in enumerate(row.cells) if cell) for row in sampled)
        margin = max(min(margin, max(len(row.cells) for row in sampled) - len(columns)), 0)
        header = SampledRow(sampled[0].dialect, range(0), [""] * margin + columns)
    else:
        header = find_header(infile, sampled, options, lambda line: line)
    (sheet,) = (sheet for sheet in sheets if sheet.title == header.dialect)
    rows = (row for row in _filled_rows(infile, sheet) if row[0] > header.lines.start)
    yield from rows_below_header(infile, header.cells, rows, state)


def _filled_rows(infile: InputFile, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that has text, with its number, and without the empty cells at its end."""
    sheet.reset_dimensions()  # some writers state them wrongly
    allowance = MOST_EMPTY_CELLS
    try:
        for line, row in enumerate(sheet.rows, 1):
            stored = [cell for cell in row if cell is not EMPTY_CELL]
            allowance -= len(row) - (1 + EMPTY_CELLS_PER_FILLED_ONE) * len(stored)
            if allowance < 0 or line > LAST_ROW:
                raise SeqmillError(
                    f"{infile.path}, row {line:,}: the sheet reaches far beyond its data, and the "
                    f"limit is {MOST_EMPTY_CELLS:,} empty cells and {LAST_ROW:,} rows. Delete the "
                    "cells far to the right or below, or save it as CSV."
                )
            if texts := {cell.column - 1: text for cell in stored if (text := _displayed(cell))}:
                cells = [""] * (max(texts) + 1)
                for column, text in texts.items():
                    cells[column] = text
                yield line, cells
    except SeqmillError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise _damaged(infile) from error


def _displayed(cell: Any) -> str:
    """Return a cell's text as Excel shows it, with any leading zeros.

    Excel keeps an id such as 007 as the number 7, with the format 000.
    """
    text = as_text(cell.value).replace("_x000D_\n", "\n")  # its escape for CRLF
    padded = text.isdigit() and set(cell.number_format) == {"0"}
    return text.zfill(len(cell.number_format)) if padded else text


def _damaged(infile: InputFile) -> SeqmillError:
    return SeqmillError(
        f"{infile.path}: this is no xlsx file, or a damaged one. Download or save it again or, if "
        "it is a zip archive, unpack it first."
    )

"""The rows of a table in any of its formats. The content tells which it is."""

import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from seqmill.base.errors import SeqmillError
from seqmill.sources import streams
from seqmill.sources.base import InputFile, ReadState
from seqmill.sources.entries import as_text
from seqmill.sources.table.cells import TableRow, column_names, rows_below_header
from seqmill.sources.table.delimited import delimited_rows
from seqmill.sources.table.header import (
    SAMPLED_ROWS,
    SampledRow,
    find_header,
    has_sequence_column,
    missing_column,
    require_columns,
)


def table_rows(infile: InputFile, state: ReadState) -> Iterator[TableRow]:
    """Yield the rows of a Parquet, xlsx, JSON Lines, CSV or TSV file, told apart by its content."""
    with streams.open_binary(infile) as (content, _):
        opening = content.read(4096)
    if re.match(rb"PAR1[^ -~]", opening):
        return _parquet_rows(infile, state)
    if opening.startswith(b"PK\x03\x04"):
        return _xlsx_rows(infile, state)
    if opening.startswith(b"\xd0\xcf\x11\xe0"):
        raise SeqmillError(f"{infile.path}: this is an old Excel file. Save it as xlsx or CSV.")
    start = opening.decode(state.options["encoding"], errors="ignore").lstrip("\ufeff \t\r\n")
    if re.match(r"\[\s*\{", start):
        raise SeqmillError(
            f"{infile.path}: this is one JSON array. Save it as JSON Lines, an object a line."
        )
    is_json = re.match(r"\{\s*[\"'}]", start) or ".jsonl" in Path(infile.name).suffixes
    return (_json_lines_rows if is_json else delimited_rows)(infile, state)


def _json_lines_rows(infile: InputFile, state: ReadState) -> Iterator[TableRow]:
    column = state.options["sequence_column"]
    columns: dict[str, None] = {}  # of any line, as each may leave some out
    for line, text in enumerate(streams.lines(infile, state), 1):
        if not text.strip():
            continue
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            state.reject(
                infile, f"line {line:,}", f"this is not JSON: {getattr(error, 'msg', error)}."
            )
            continue
        if not isinstance(content, dict):
            state.reject(infile, f"line {line:,}", "each line must hold a JSON object.")
            continue
        names = column_names(infile, content, state.options)
        cells = {name: cell for name, cell in zip(names, content.values(), strict=True) if name}
        columns |= dict.fromkeys(cells)
        fault = None if column in cells else missing_column("sequence_column", column, cells)
        yield TableRow(line, cells, fault)
    if columns:
        require_columns(infile, columns, state.options)


def _parquet_rows(infile: InputFile, state: ReadState) -> Iterator[TableRow]:
    # Imported here, as it takes a while and most tables do without.
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _seekable(infile) as stream:
        try:
            file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            require_columns(infile, file.schema_arrow.names, state.options)
            names = column_names(infile, file.schema_arrow.names, state.options)
            line = 0
            for batch in file.iter_batches(batch_size=256, use_threads=False):
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    line += 1
                    if any(cell is not None for cell in cells):
                        yield TableRow(line, {n: c for n, c in zip(names, cells, strict=True) if n})
        except (pa.ArrowException, OverflowError) as error:
            raise SeqmillError(f"{infile.path}: cannot read this Parquet file: {error}") from error


def _xlsx_rows(infile: InputFile, state: ReadState) -> Iterator[TableRow]:
    import openpyxl

    with _seekable(infile) as stream:
        try:
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
        except (KeyError, OSError, SyntaxError, ValueError, zipfile.BadZipFile) as error:
            raise SeqmillError(
                f"{infile.path}: this is no xlsx file, or a damaged one. If it is a zip "
                "archive, unpack it first."
            ) from error
        sampled = []
        for sheet in sheets:
            sheet.reset_dimensions()  # some writers state them wrongly
            filled = ((n, cells) for n, cells in _sheet_rows(sheet) if any(cells))
            for line, cells in islice(filled, SAMPLED_ROWS):
                sampled.append(SampledRow(sheet.title, range(line, line + 1), cells))
        if not sampled:
            return
        column = state.options["sequence_column"]
        holding = {row.dialect for row in sampled if has_sequence_column(row.cells, state.options)}
        if len(holding) > 1:
            raise SeqmillError(
                f"{infile.path}: the sheets {' and '.join(map(repr, sorted(holding)))} each have "
                f"a column '{column}'. Save each sheet that you want as a file of its own."
            )
        header = find_header(infile, sampled, state.options)
        (sheet,) = (sheet for sheet in sheets if sheet.title == header.dialect)
        rows = islice(_sheet_rows(sheet), header.lines.start, None)
        yield from rows_below_header(infile, header.cells, rows, state.options)


def _sheet_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    return ((line, list(map(_displayed_text, row))) for line, row in enumerate(sheet.rows, 1))


def _displayed_text(cell: Any) -> str:
    """Return a cell's text as Excel shows it, with any leading zeros.

    Excel keeps an id such as 007 as the number 7, with the format 000.
    """
    text = as_text(cell.value).replace("_x000D_\n", "\n")  # its escape for CRLF
    padded = text.isdigit() and set(cell.number_format) == {"0"}
    return text.zfill(len(cell.number_format)) if padded else text


@contextmanager
def _seekable(infile: InputFile) -> Iterator[IO[bytes]]:
    """Open a Parquet or xlsx file for random access, through a temporary copy if compressed.

    These formats have their table of contents at the end.
    """
    with Path(infile.path).open("rb") as file:
        if file.read(2) in (b"PA", b"PK"):
            yield file
            return
    with streams.open_binary(infile) as (content, _), tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(content, copy)
        yield copy

"""Reading a table's rows in any of its formats, which is detected from the content."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import BYTE_ORDER_MARK, open_binary, open_text
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TableKeys
from seqmill.sources import streams
from seqmill.sources.base import Batch, ReadState
from seqmill.sources.table.cells import TableRow, column_names, special_columns
from seqmill.sources.table.delimited import delimited_rows
from seqmill.sources.table.header import (
    missing_column,
    require_columns,
)
from seqmill.sources.table.layout import TakeBlock

LISTED_KEYS = 100  # of JSON Lines, that are remembered for a message


def table_rows(infile: InputFile, state: ReadState[TableKeys]) -> Iterator[TableRow]:
    return (row for row in rows_or_batches(infile, state, None) if isinstance(row, TableRow))


def rows_or_batches(
    infile: InputFile, state: ReadState[TableKeys], take: TakeBlock | None
) -> Iterator[TableRow | Batch]:
    """Yield the rows of a Parquet, xlsx, JSON Lines, CSV or TSV file, told apart by its content.

    Of the last two, `take` is offered blocks of lines, and its batches stand for them.
    """
    with open_binary(infile.path) as (content, _):
        opening = content.read(4096)
    if re.match(rb"PAR1[^ -~]", opening):
        return _parquet_rows(infile, state)
    if opening.startswith(b"PK\x03\x04"):
        return _xlsx_rows(infile, state)
    if opening.startswith(b"\xd0\xcf\x11\xe0"):
        raise SeqmillError(f"{infile.path}: this is an old Excel file. Save it as xlsx or CSV.")
    with open_text(infile.path, state.options.encoding) as (text, _):
        start = text.read(4096).lstrip(BYTE_ORDER_MARK + " \t\n")
    if re.match(r"\[\s*\{", start):
        raise SeqmillError(
            f"{infile.path}: this is one JSON array. Save it as JSON Lines, an object a line."
        )
    is_json = re.match(r"\{\s*[\"'}]", start) or ".jsonl" in Path(infile.name).suffixes
    return _json_lines_rows(infile, state) if is_json else delimited_rows(infile, state, take)


def _json_lines_rows(infile: InputFile, state: ReadState[TableKeys]) -> Iterator[TableRow]:
    _refuse_columns(infile, state, "JSON Lines")
    column, required = state.options.sequence_name, state.options.required_columns.values()
    columns: dict[str, None] = {}  # of any line, as each may leave some out
    for line, text in enumerate(streams.Lines(infile, state), 1):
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
        wanted = cells if len(columns) < LISTED_KEYS else filter(cells.__contains__, required)
        columns |= dict.fromkeys(wanted)
        fault = None if column in cells else missing_column("sequence_column", column, cells)
        yield TableRow(line, cells, fault)
    if columns:
        require_columns(infile, columns, state.options)


def _parquet_rows(infile: InputFile, state: ReadState[TableKeys]) -> Iterator[TableRow]:
    # Imported here, as it takes a while and most tables do without.
    import pyarrow as pa
    import pyarrow.parquet as pq

    _refuse_columns(infile, state, "Parquet")
    with _seekable(infile) as stream:
        try:
            file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            require_columns(infile, file.schema_arrow.names, state.options)
            names = column_names(infile, file.schema_arrow.names, state.options)
            line, (*_, label) = 0, special_columns(state.options)
            for batch in file.iter_batches(batch_size=256, use_threads=False):
                columns = zip(batch.columns, names, strict=True)
                listed = (_parquet_cells(column, name == label) for column, name in columns)
                for cells in zip(*listed, strict=True):
                    line += 1
                    if any(cell is not None for cell in cells):
                        yield TableRow(line, {n: c for n, c in zip(names, cells, strict=True) if n})
        except (pa.ArrowException, OverflowError) as error:
            raise SeqmillError(f"{infile.path}: cannot read this Parquet file: {error}") from error


def _parquet_cells(column: Any, is_label: bool) -> list[Any]:
    """Convert a Parquet column to a list of cells.

    Labels that are lists of small whole numbers become byte arrays, which is many times faster.
    """
    import pyarrow as pa

    is_list = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
    if is_label and is_list and pa.types.is_integer(column.type.value_type):
        values = column.values
        if not (column.null_count or values.null_count):
            numbers = values.to_numpy()
            if numbers.min(initial=0) >= 0 and numbers.max(initial=0) < 256:
                small = numbers.astype("u1")
                return [small[a:b] for a, b in pairwise(column.offsets.to_pylist())]
    return list(column.to_pylist())


def _xlsx_rows(infile: InputFile, state: ReadState[TableKeys]) -> Iterator[TableRow]:
    from seqmill.sources.table.xlsx import xlsx_rows  # late too, for openpyxl

    with _seekable(infile) as stream:
        yield from xlsx_rows(infile, stream, state)


def _refuse_columns(infile: InputFile, state: ReadState[TableKeys], kind: str) -> None:
    if state.options.columns:
        raise SeqmillError(f"{infile.path}: {kind} names its own columns. Leave out `columns`.")


@contextmanager
def _seekable(infile: InputFile) -> Iterator[IO[bytes]]:
    """Open a Parquet or xlsx file for random access, through a temporary copy if compressed.

    These formats have their table of contents at the end.
    """
    with Path(infile.path).open("rb") as file:
        if file.read(2) in (b"PA", b"PK"):
            yield file
            return
    with open_binary(infile.path) as (content, _), tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(content, copy)
        yield copy

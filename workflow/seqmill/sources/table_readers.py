"""The rows of CSV, TSV, JSON Lines, Parquet and xlsx files. The content tells which it is."""

import codecs
import csv
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from seqmill.errors import SeqmillError
from seqmill.sources import streams
from seqmill.sources.base import LONGEST_TEXT, Reading, Stretch
from seqmill.sources.fields import as_text
from seqmill.sources.table_header import HEADER_ROWS, best_header, column_names, missing_column

SEPARATORS = "\t,;|"  # with a single column the first one is taken, which no sequence holds
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d+,\d+([eE][-+]?\d+)?\s*")


class TableRow(NamedTuple):
    line: int
    cells: dict[str, Any]  # by lower-case name
    fault: str | None = None


def table_rows(stretch: Stretch, reading: Reading) -> Iterator[TableRow]:
    with streams.unpacked(stretch) as (content, _):
        opening = content.read(4096)
    if opening.startswith(b"PAR1"):
        return _parquet(stretch, reading)
    if opening.startswith(b"PK\x03\x04"):
        return _xlsx(stretch, reading)
    if opening.startswith(b"\xd0\xcf\x11\xe0"):
        raise SeqmillError(f"{stretch.path}: this is an old Excel file. Save it as xlsx or CSV.")
    start = opening.removeprefix(codecs.BOM_UTF8).lstrip()
    if re.match(rb"\[\s*\{", start):
        raise SeqmillError(
            f"{stretch.path}: this is one JSON array. Save it as JSON Lines, an object a line."
        )
    is_json = start.startswith(b"{") or ".jsonl" in Path(stretch.name).suffixes
    return (_json_lines if is_json else _delimited)(stretch, reading)


def _delimited(stretch: Stretch, reading: Reading) -> Iterator[TableRow]:
    csv.field_size_limit(LONGEST_TEXT)
    options = reading.options
    lines = streams.lines(stretch, reading)
    top = list(islice(_numbered_filled(lines), HEADER_ROWS))
    candidates = [
        (
            (position, separator),
            next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)),
        )
        for position, (_, line) in enumerate(top)
        for separator in SEPARATORS
    ]
    if not candidates:
        return
    (position, separator), header = best_header(stretch, candidates, options)
    header_line = top[position][0]

    lines = streams.lines(stretch, reading)
    reader = csv.reader(
        islice(lines, header_line, None),
        delimiter=separator,
        skipinitialspace=options["alphabet"] != "text",
        strict=True,
    )
    line = header_line + 1

    def numbered() -> Iterator[tuple[int, list[str]]]:
        nonlocal line
        for cells in reader:
            yield line, cells
            line = header_line + reader.line_num + 1

    label = options["label_column"] or "label"
    try:
        for row in _under_header(stretch, header, numbered(), reading):
            # Where semicolons separate cells, the comma is the decimal mark.
            if separator == ";" and _DECIMAL_COMMA.fullmatch(row.cells.get(label, "")):
                row.cells[label] = row.cells[label].replace(",", ".")
            yield row
    except csv.Error as error:
        cause = (
            f"the limit is {LONGEST_TEXT:,} characters a cell"
            if "limit" in str(error)
            else ('a cell that starts with " must end with one, and have those inside it doubled')
        )
        raise SeqmillError(f"{stretch.path}, line {line:,}: {error}: {cause}.") from error


def _numbered_filled(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((n, line) for n, line in enumerate(lines, 1) if line.strip(f"{SEPARATORS} \n"))


def _under_header(
    stretch: Stretch,
    header: Sequence[Any],
    rows: Iterable[tuple[int, Sequence[Any]]],
    reading: Reading,
) -> Iterator[TableRow]:
    names = column_names(stretch, header, reading.options)
    width = max(column for column, name in enumerate(names) if name) + 1
    for line, cells in rows:
        filled = [column for column, cell in enumerate(cells) if as_text(cell).strip()]
        # Files that were joined end to end repeat their header.
        if not filled or (width > 1 and list(cells) == list(header)):
            continue
        fault = None
        if filled[-1] >= width:
            fault = (
                f"the row has {filled[-1] + 1} cells, but the header has {width}. A cell that "
                "holds the separator, as WURCS holds commas, must be in double quotes."
            )
        padded = chain(cells, [""] * len(names))
        yield TableRow(line, {n: c for n, c in zip(names, padded, strict=False) if n}, fault)


def _json_lines(stretch: Stretch, reading: Reading) -> Iterator[TableRow]:
    column = reading.options["sequence_column"]
    checked = False
    for line, text in enumerate(streams.lines(stretch, reading), 1):
        if not text.strip():
            continue
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            reading.reject(
                stretch, f"line {line:,}", f"this is not JSON: {getattr(error, 'msg', error)}."
            )
            continue
        if not isinstance(content, dict):
            reading.reject(stretch, f"line {line:,}", "each line must hold a JSON object.")
            continue
        cells = dict(
            zip(column_names(stretch, content, reading.options), content.values(), strict=True)
        )
        if not checked and reading.options["on_error"] != "skip":
            best_header(stretch, [(None, list(content))], reading.options)
        checked = True
        yield TableRow(line, cells, None if column in cells else missing_column(column, cells))


def _parquet(stretch: Stretch, reading: Reading) -> Iterator[TableRow]:
    # Imported here, as it takes a while and most tables do without.
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _seekable(stretch) as stream:
        try:
            file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            best_header(stretch, [(None, file.schema_arrow.names)], reading.options)
            names = column_names(stretch, file.schema_arrow.names, reading.options)
            line = 0
            for batch in file.iter_batches(batch_size=256, use_threads=False):
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    line += 1
                    if any(cell is not None for cell in cells):
                        yield TableRow(line, {n: c for n, c in zip(names, cells, strict=True) if n})
        except pa.ArrowException as error:
            raise SeqmillError(f"{stretch.path}: cannot read this Parquet file: {error}") from error


def _xlsx(stretch: Stretch, reading: Reading) -> Iterator[TableRow]:
    import openpyxl

    with _seekable(stretch) as stream:
        try:
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
        except (KeyError, OSError, SyntaxError, ValueError, zipfile.BadZipFile) as error:
            raise SeqmillError(
                f"{stretch.path}: this is no xlsx file, or a damaged one. If it is a zip "
                "archive, unpack it first."
            ) from error
        candidates = []
        for number, sheet in enumerate(sheets):
            sheet.reset_dimensions()  # some writers state them wrongly
            filled = ((n, row) for n, row in enumerate(sheet.values, 1) if any(row))
            candidates += [((number, n), row) for n, row in islice(filled, HEADER_ROWS)]
        if not candidates:
            return
        (number, line), header = best_header(stretch, candidates, reading.options)
        column = reading.options["sequence_column"]
        holding = {
            n for (n, _), row in candidates if column in (as_text(c).strip().lower() for c in row)
        }
        if len(holding) > 1:
            titles = " and ".join(repr(sheets[n].title) for n in sorted(holding))
            raise SeqmillError(
                f"{stretch.path}: the sheets {titles} each have a column '{column}'. Save each "
                "sheet that you want as a file of its own."
            )
        rows = islice(enumerate(sheets[number].values, 1), line, None)
        texts = ((n, [as_text(cell) for cell in row]) for n, row in rows)
        yield from _under_header(stretch, header, texts, reading)


@contextmanager
def _seekable(stretch: Stretch) -> Iterator[IO[bytes]]:
    """These formats have their table of contents at the end."""
    with Path(stretch.path).open("rb") as file:
        if file.read(2) in (b"PA", b"PK"):
            yield file
            return
    with streams.unpacked(stretch) as (content, _), tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(content, copy)
        yield copy

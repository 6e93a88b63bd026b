"""The rows of CSV and TSV files, whatever their separator and whatever is above their header."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from seqmill.errors import SeqmillError
from seqmill.registry import Settings
from seqmill.sources import streams
from seqmill.sources.base import LONGEST_TEXT, Reading, Stretch
from seqmill.sources.table_header import (
    HEADER_ROWS,
    TableRow,
    best_header,
    header_name,
    under_header,
)

SEPARATORS = "\t,;|"  # with a single column the first one is taken, which no sequence holds
SAMPLED_CHARACTERS = 100_000  # of a line, in the search for the header
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_THOUSANDS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_UNQUOTED = "If quote marks are plain text in this file, set `quoted: false`."


class _Parsed(NamedTuple):
    """A row of the sample, under one separator."""

    separator: str
    lines: range  # among the sample's
    cells: list[str]


def delimited_rows(stretch: Stretch, reading: Reading) -> Iterator[TableRow]:
    csv.field_size_limit(LONGEST_TEXT)
    numbered = enumerate(streams.lines(stretch, reading), 1)
    filled = (
        (n, line[:SAMPLED_CHARACTERS]) for n, line in numbered if line.strip(SEPARATORS + " \n")
    )
    if not (sample := dict(islice(filled, 2 * HEADER_ROWS))):
        return
    header = _find_header(stretch, list(sample.values()), reading.options)
    cells = _cells(stretch, reading, header, list(sample)[header.lines[-1]])
    rows = under_header(stretch, header.cells, cells, reading)
    yield from _with_decimal_points(stretch, rows, reading) if header.separator == ";" else rows


def _reader(lines: Iterable[str], separator: str, options: Settings, **more: Any) -> Any:
    quote = None if options["quoted"] is False else '"'
    return csv.reader(lines, delimiter=separator, quotechar=quote, **more)


def _find_header(stretch: Stretch, sample: list[str], options: Settings) -> _Parsed:
    """A title or a sentence may name the column too, but fewer of the rows below it fit."""
    parsed = {separator: list(_parse(sample, separator, options)) for separator in SEPARATORS}
    rows = sorted((row for own in parsed.values() for row in own), key=lambda row: row.lines.start)
    naming = [row for row in rows if options["sequence_column"] in map(header_name, row.cells)]
    rivals = {row.lines.start for row in naming}

    def fit(header: _Parsed) -> tuple[int, int]:
        """The lines below it that could be its rows, and those that have just its width."""
        width = len(header.cells)
        below = [
            row
            for row in parsed[header.separator]
            if row.lines.start > header.lines.start and row.lines.start not in rivals
            if len(row.cells) >= min(width, 2) and not any(row.cells[width:])
        ]
        return (
            sum(len(row.lines) for row in below),
            sum(len(row.lines) for row in below if 1 < len(row.cells) == width),
        )

    def spaced(row: _Parsed) -> bool:
        """As in a sentence."""
        return f"{row.separator} " in sample[row.lines.start]

    if naming:
        best = max(map(fit, naming))
        rows = sorted((row for row in naming if fit(row) == best), key=spaced)
    return best_header(stretch, [(row, row.cells) for row in rows], options)[0]


def _parse(sample: list[str], separator: str, options: Settings) -> Iterator[_Parsed]:
    reader, start = _reader(sample, separator, options, skipinitialspace=True), 0
    with suppress(csv.Error):  # reading the file in earnest reports it
        for cells in reader:
            yield _Parsed(separator, range(start, reader.line_num), cells)
            start = reader.line_num


def _cells(
    stretch: Stretch, reading: Reading, header: _Parsed, header_line: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row under the header, with the line on which it starts."""
    options = reading.options
    lines = islice(streams.lines(stretch, reading), header_line, None)
    trimming = options["alphabet"] != "text"
    reader = _reader(lines, header.separator, options, skipinitialspace=trimming, strict=True)
    # TSV is as often written with no quoting as with it.
    tabs = len(header.cells) - 1 if header.separator == "\t" and options["quoted"] is None else 0
    line = header_line + 1
    try:
        for cells in reader:
            last = header_line + reader.line_num
            if tabs and last > line and _looks_like_rows(cells, tabs):
                raise SeqmillError(
                    f"{stretch.path}, lines {line:,} to {last:,}: quote marks join these into one "
                    f"row, but each could be a row. {_UNQUOTED} If not, set `quoted: true`."
                )
            yield line, cells
            line = last + 1
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"the limit is {LONGEST_TEXT:,} characters a cell."
        else:
            cause = (
                'a cell that starts with " must end with one, and have those inside it doubled. '
                + _UNQUOTED
            )
        raise SeqmillError(f"{stretch.path}, line {line:,}: {cause}") from error


def _looks_like_rows(cells: list[str], tabs: int) -> bool:
    return all(line.count("\t") == tabs for line in "\t".join(cells).split("\n") if line)


def _with_decimal_points(
    stretch: Stretch, rows: Iterable[TableRow], reading: Reading
) -> Iterator[TableRow]:
    """Where semicolons separate cells, the comma is the decimal mark."""
    column = reading.options["label_column"] or "label"
    comma = point = None
    for row in rows:
        label = row.cells.get(column, "").strip()
        if _DECIMAL_COMMA.fullmatch(label):
            comma, row.cells[column] = label, label.replace(",", ".")
        elif _THOUSANDS_POINT.fullmatch(label):
            point = label
        if comma and point:
            raise SeqmillError(
                f"{stretch.path}, row {row.line:,}: beside the label {comma}, the point in {point} "
                "may mark thousands. Write the labels with one decimal mark and no other."
            )
        yield row

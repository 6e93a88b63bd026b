"""Reading the rows of CSV and TSV files, with any separator and any title above the header."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from seqmill.base.errors import SeqmillError, count_of
from seqmill.base.user_files.separators import SEPARATORS, SampledRow, best_separators, sample_rows
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TableKeys
from seqmill.sources import streams
from seqmill.sources.base import LONGEST_TEXT, Batch, ReadState
from seqmill.sources.table.cells import TableRow, column_names, rows_below_header
from seqmill.sources.table.header import filled_width, find_header, header_name
from seqmill.sources.table.layout import Layout, TakeBlock
from seqmill.sources.table.quoting import UNQUOTED_HINT, QuoteWatch

ROWS_BEFORE_BLOCKS = 200  # with which the readers further on settle what the file is like
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_THOUSANDS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


def delimited_rows(
    infile: InputFile, state: ReadState[TableKeys], take: TakeBlock | None
) -> Iterator[TableRow | Batch]:
    """Find a CSV or TSV file's separator and header, and yield the rows below the header."""
    csv.field_size_limit(LONGEST_TEXT)
    options = state.options
    sampled, numbers = sample_rows(streams.Lines(infile, state), SEPARATORS, _quote(options))
    if not numbers:
        return
    if options.columns:
        header, header_line = _columns_as_header(infile, sampled, options), 0
    else:
        header = find_header(infile, sampled, options, numbers.__getitem__)
        header_line = numbers[header.lines[-1]]
    # A document may start with a space, unless all rows show that one follows each separator.
    parsed = (row for row in sampled if row.dialect == header.dialect)
    spaced = all(row.spaced for row in parsed if row.lines.start >= header.lines.start)
    trimming = (spaced and not options.columns) or options.alphabet != "text"
    one_number = header.dialect == ";" and options.label_type in (None, "number")
    layout = Layout(
        header.dialect,
        column_names(infile, header.cells, options),
        len(header.cells) if options.columns else filled_width(header.cells),
        trimming,
        one_number,
        QuoteWatch(infile.path, header.dialect, trimming),
    )
    cells = _data_rows(infile, state, layout, header_line, take)
    rows = rows_below_header(infile, header.cells, cells, state)
    yield from _with_decimal_points(infile, rows, state) if one_number else rows


def _columns_as_header(
    infile: InputFile, sampled: list[SampledRow], options: TableKeys
) -> SampledRow:
    """Make a header of the config's `columns`, with the separator that gives most rows that width.

    On a tie, the separator is the one that leaves more cells as bare sequences and numbers.
    """
    columns = options.columns or []
    place = -1 if options.alphabet in ("text", "glycan") else columns.index(options.sequence_name)
    for row in sampled:
        if list(map(header_name, row.cells)) == columns and len(columns) > 1:
            return SampledRow(row.dialect, range(0), columns)

    def is_bare(number: int, cell: str) -> bool:
        return not set(SEPARATORS) & set(cell) if number == place else bool(_NUMBER.fullmatch(cell))

    def fit(rows: list[SampledRow]) -> tuple[int, int]:
        bare = sum(is_bare(n, cell.strip()) for row in rows for n, cell in enumerate(row.cells))
        return sum(len(row.lines) for row in rows), bare

    fitting = [row for row in sampled if filled_width(row.cells) <= len(columns) <= len(row.cells)]
    separator, *rivals = best_separators(fitting, SEPARATORS, fit)
    if not fitting:
        raise SeqmillError(
            f"{infile.path}: `columns` has {count_of(len(columns), 'name')}, but no separator "
            "gives a row that many cells."
        )
    if rivals and separator != "\t":
        raise SeqmillError(
            f"{infile.path}: both '{separator}' and '{rivals[0]}' give its rows a cell for each of "
            f"`columns`. Show which separates them with a first line such as "
            f"`{separator.join(columns)}`, or save the file as TSV."
        )
    return SampledRow(separator, range(0), columns)


def _quote(options: TableKeys) -> str | None:
    return None if options.quoted is False else '"'


def _data_rows(
    infile: InputFile,
    state: ReadState[TableKeys],
    layout: Layout,
    header_line: int,
    take: TakeBlock | None,
) -> Iterator[tuple[int, list[str]] | Batch]:
    """Yield each row below the header, as (the line on which it starts, its cells), or batches."""
    options, source = state.options, streams.Lines(infile, state)
    quoted_lines: list[str] = []  # those of the current row, from its first quote mark on

    def lines() -> Iterator[str]:
        for text in source:
            if quoted_lines or '"' in text:
                quoted_lines.append(text)
            yield text

    reader = csv.reader(
        lines(),
        delimiter=layout.separator,
        quotechar=_quote(options),
        skipinitialspace=layout.trimming,
        strict=True,
    )
    # TSV is as often written with no quoting as with it.
    tabs = len(layout.names) - 1 if layout.separator == "\t" and options.quoted is None else 0
    line, filled_rows = 1 + len(list(islice(source, header_line))), 0
    try:
        for cells in reader:
            if tabs and source.count > line and _looks_like_rows(cells, tabs):
                raise SeqmillError(
                    f"{infile.path}, lines {line:,} to {source.count:,}: quote marks join these "
                    f"into one row, but each could be a row. {UNQUOTED_HINT} If not, set "
                    "`quoted: true`."
                )
            if quoted_lines:
                if options.quoted is None:
                    layout.quotes.check("".join(quoted_lines), cells, line)
                quoted_lines.clear()
            yield line, cells
            if take and filled_rows < ROWS_BEFORE_BLOCKS:
                filled_rows += filled_width(cells) > 0 and not cells[0].startswith("#")
            elif take:
                yield from source.offered(lambda text, first: take(text, first, layout))
            line = source.count + 1
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"the limit is {LONGEST_TEXT:,} characters a cell."
        else:
            cause = (
                'a cell that starts with " must end with one, and have those inside it doubled. '
                + UNQUOTED_HINT
            )
        raise SeqmillError(f"{infile.path}, line {line:,}: {cause}") from error


def _looks_like_rows(cells: list[str], tabs: int) -> bool:
    """Tell whether each line of a row that spans several has as many tabs as a whole row."""
    return all(line.count("\t") == tabs for line in "\t".join(cells).split("\n") if line)


def _with_decimal_points(
    infile: InputFile, rows: Iterable[TableRow | Batch], state: ReadState[TableKeys]
) -> Iterator[TableRow | Batch]:
    """Rewrite labels such as `0,5` as `0.5`, in a table separated by semicolons.

    There the comma is the decimal mark. Raises if a label such as `1.000` occurs too.
    """
    comma = point = None
    for row in rows:
        for column in state.options.label_columns if isinstance(row, TableRow) else ():
            assert isinstance(row, TableRow)
            label = row.cells.get(column, "").strip()
            if _DECIMAL_COMMA.fullmatch(label):
                comma, row.cells[column] = label, label.replace(",", ".")
            elif _THOUSANDS_POINT.fullmatch(label):
                point = label
            if comma and point:
                raise SeqmillError(
                    f"{infile.path}, row {row.line:,}: beside the label {comma}, the point in "
                    f"{point} may mark thousands. Write the labels with one decimal mark and "
                    "no other."
                )
        yield row

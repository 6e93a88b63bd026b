"""Reading the small tables that a config names, and finding the files that their cells name."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import read_lines
from seqmill.base.user_files.separators import SEPARATORS, split_rows, trimmed
from seqmill.config.input_files import matching_files, refuse_lfs_pointer

LARGEST_SHEET = 100_000_000  # bytes

Cells = list[list[str]]
Item = TypeVar("Item")


def read_sheet(
    path: str, kind: str, columns: tuple[str, str], parse: Callable[[dict[str, str]], Item]
) -> Iterator[Item]:
    """Yield what `parse` makes of each row, which it gets by lower-case column name.

    The header must have both `columns`, and no two rows may be equal in the first. A first column
    with no name, as pandas and R write it, is "". `kind` names the sheet in messages.
    """
    first_row, (header, *rows) = _from_header_on(path, kind, columns)
    header = [name.lower() for name in header]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise SeqmillError(f"{path}: two columns are named '{repeated[0]}'.")
    rows_by_name: dict[str, int] = {}
    for number, cells in enumerate(rows, first_row + 1):
        if not any(cells) or cells[0].startswith("#"):
            continue
        try:
            named = list(zip_longest(header, cells, fillvalue=""))
            if any(cell and not name for name, cell in named[1:]):
                raise SeqmillError("a cell stands under no column's name.")
            row = dict([named[0], *(pair for pair in named if pair[0])])
            for column in (column for column in columns if not row[column]):
                raise SeqmillError(f"`{column}` is empty.")
            if (earlier := rows_by_name.setdefault(row[columns[0]], number)) != number:
                raise SeqmillError(f"row {earlier} has the {columns[0]} '{row[columns[0]]}' too.")
            yield parse(row)
        except SeqmillError as error:
            raise SeqmillError(f"{path}, row {number}: {error}") from None
    if not rows_by_name:
        raise SeqmillError(f"{path}: there are no {kind}s under the header.")


def _from_header_on(path: str, kind: str, columns: tuple[str, str]) -> tuple[int, Cells]:
    """Give the header's row number, and the cells from there on. A title may stand above it."""

    def is_header(cells: list[str]) -> bool:
        return set(columns) <= {cell.strip('#" \t').lower() for cell in cells}

    if Path(path).stat().st_size > LARGEST_SHEET:
        raise SeqmillError(f"{path}: the limit for a {kind} sheet is {LARGEST_SHEET:,} bytes.")
    with Path(path).open("rb") as file:
        is_xlsx = file.read(4) == b"PK\x03\x04"
    if is_xlsx:
        tables = _xlsx_sheets(path, kind)
    else:
        lines, separators = read_lines(path), SEPARATORS + " "
        rows = split_rows(path, lines, separators, lambda top: any(is_header(r.cells) for r in top))
        tables = [list(rows)]
    for cells in tables:
        for index, row in enumerate(cells):
            if is_header(row):
                return index + 1, [[name.lstrip("# ") for name in row], *cells[index + 1 :]]
    raise SeqmillError(
        f"{path}: a {kind} sheet needs a header with `{columns[0]}` and `{columns[1]}`."
    )


def _xlsx_sheets(path: str, kind: str) -> list[Cells]:
    """Read each sheet of an Excel workbook as rows of stripped text."""
    import pandas as pd  # late, since it takes longer than the rest of a config's check

    try:
        with Path(path).open("rb") as file:  # by any suffix
            sheets = pd.read_excel(file, None, header=None, dtype=str, na_filter=False)
    except Exception as error:  # pandas and openpyxl have many kinds
        raise SeqmillError(f"{path}: cannot read this {kind} sheet: {error}") from error
    return [list(map(trimmed, sheet.fillna("").to_numpy().tolist())) for sheet in sheets.values()]


def one_file_named(pattern: str, sheet: str) -> str:
    first, *others = files_named(pattern, sheet)
    if others:
        raise SeqmillError(f"{pattern} matches several files, but one is needed.")
    return first


def files_named(pattern: str, sheet: str) -> list[str]:
    """Find a pattern's files, from the working directory or from the sheet's folder."""
    found, errors = [], []
    for spelling in (pattern, str(Path(sheet).parent / Path(pattern).expanduser())):
        try:
            found.append(matching_files([spelling]))
        except SeqmillError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    if len({tuple(Path(file).resolve() for file in files) for files in found}) > 1:
        raise SeqmillError(
            f"{pattern} is both in the working directory and beside the sheet. Give its full path."
        )
    for file in found[0]:
        refuse_lfs_pointer(file)
    return found[0]

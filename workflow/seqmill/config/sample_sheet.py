"""Reading a sample sheet: a table with a row for each genome of a dataset."""

from collections import Counter
from itertools import zip_longest
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import read_lines
from seqmill.base.user_files.separators import SEPARATORS, SampledRow, split_rows, trimmed
from seqmill.config.input_files import Sample, file_identity, matching_files, refuse_lfs_pointer
from seqmill.config.keys.section import Name
from seqmill.config.keys.split import TRAIN
from seqmill.config.resolve import REFUSED, resolve

NAMED_COLUMNS = ("name", "path", "annotation", "split")
LARGEST_SHEET = 100_000_000  # bytes

Cells = list[list[str]]


def read_sample_sheet(path: str) -> list[Sample]:
    """Read a sheet into one entry per FASTA file, with its sample's columns."""
    first_row, (header, *rows) = _from_header_on(path)
    header = [name.lower() for name in header]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise SeqmillError(f"{path}: two columns are named '{repeated[0]}'.")
    entries: list[Sample] = []
    rows_by_name: dict[str, int] = {}
    for number, cells in enumerate(rows, first_row + 1):
        if not any(cells) or cells[0].startswith("#"):
            continue
        try:
            named = list(zip_longest(header, cells, fillvalue=""))
            if any(cell and not name for name, cell in named[1:]):
                raise SeqmillError("a cell stands under no column's name.")
            row = {name: cell for name, cell in named if name}
            entries += _entries(row, Path(path).parent)
            if (earlier := rows_by_name.setdefault(row["name"], number)) != number:
                raise SeqmillError(f"row {earlier} has the name '{row['name']}' too.")
        except SeqmillError as error:
            raise SeqmillError(f"{path}, row {number}: {error}") from None
    if not entries:
        raise SeqmillError(f"{path}: there are no samples under the header.")
    _require_one_split_a_file(path, entries)
    return entries


def _from_header_on(path: str) -> tuple[int, Cells]:
    """Give the header's row number, and the cells from there on. A title may stand above it."""
    if Path(path).stat().st_size > LARGEST_SHEET:
        raise SeqmillError(f"{path}: the limit for a sample sheet is {LARGEST_SHEET:,} bytes.")
    with Path(path).open("rb") as file:
        is_xlsx = file.read(4) == b"PK\x03\x04"
    if is_xlsx:
        tables = _xlsx_sheets(path)
    else:
        tables = [list(split_rows(path, read_lines(path), SEPARATORS + " ", _has_header))]
    for cells in tables:
        for index, row in enumerate(cells):
            if _is_header(row):
                return index + 1, [[name.lstrip("# ") for name in row], *cells[index + 1 :]]
    raise SeqmillError(f"{path}: a sample sheet needs a header with `name` and `path`.")


def _xlsx_sheets(path: str) -> list[Cells]:
    """Read each sheet of an Excel workbook as rows of stripped text."""
    import pandas as pd  # late, since it takes longer than the rest of a config's check

    try:
        with Path(path).open("rb") as file:  # by any suffix
            sheets = pd.read_excel(file, None, header=None, dtype=str, na_filter=False)
    except Exception as error:  # pandas and openpyxl have many kinds
        raise SeqmillError(f"{path}: cannot read this sample sheet: {error}") from error
    return [list(map(trimmed, sheet.fillna("").to_numpy().tolist())) for sheet in sheets.values()]


def _has_header(rows: list[SampledRow]) -> bool:
    return any(_is_header(row.cells) for row in rows)


def _is_header(cells: list[str]) -> bool:
    return {"name", "path"} <= {cell.strip('#" \t').lower() for cell in cells}


def _entries(row: dict[str, str], folder: Path) -> list[Sample]:
    """Check a sample's row, and give an entry for each file that its `path` matches."""
    for column in ("name", "path", "split"):
        if row.get(column) == "":
            raise SeqmillError(f"`{column}` is empty.")
    split, problems = row.get("split", TRAIN).lower(), list[str]()
    if resolve(split, Name, "`split`", problems) is REFUSED:
        raise SeqmillError(problems[0])
    annotations = _files(row["annotation"], folder) if row.get("annotation") else [None]
    if len(annotations) > 1:
        raise SeqmillError(f"{row['annotation']} matches several files, but one is needed.")
    fields = {name: cell for name, cell in row.items() if name not in NAMED_COLUMNS}
    if "sample" in fields:
        fields["sheet.sample"] = fields.pop("sample")
    stated = split if "split" in row else None
    files = _files(row["path"], folder)
    return [Sample(row["name"], file, annotations[0], stated, dict(fields)) for file in files]


def _files(pattern: str, folder: Path) -> list[str]:
    """Find a pattern's files, from the working directory or from the sheet's folder."""
    found, errors = [], []
    for spelling in (pattern, str(folder / Path(pattern).expanduser())):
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


def _require_one_split_a_file(path: str, entries: list[Sample]) -> None:
    splits: dict[tuple[int, int], str | None] = {}
    for entry in entries:
        first = splits.setdefault(file_identity(entry.path), entry.split)
        if first != entry.split:
            raise SeqmillError(f"{path}: {entry.path} is in both {first} and {entry.split}.")

"""A sheet with a row for each genome of a dataset."""

import io
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.config import schema
from seqmill.config.datasets import TRAIN
from seqmill.config.input_files import file_identity, matching_files, refuse_lfs_pointer
from seqmill.config.registry import Settings

OWN_COLUMNS = ("name", "path", "annotation", "split")
SEPARATORS = ("\t", ",", ";", "|", " ")
MOST_COLUMNS = 1000
LARGEST_SHEET = 100_000_000  # bytes

Cells = list[list[str]]


def read_sample_sheet(path: str) -> list[Settings]:
    """Give an entry for each FASTA: its sample's `OWN_COLUMNS`, and the others as `fields`.

    `split` is None where the sheet has no such column.
    """
    first_row, (header, *rows) = _from_header_on(path)
    header = [name.lower() for name in header]
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise SeqmillError(f"{path}: two columns are named '{repeated[0]}'.")
    entries: list[Settings] = []
    rows_by_name: dict[str, int] = {}
    for number, cells in enumerate(rows, first_row + 1):
        if not any(cells) or cells[0].startswith("#"):
            continue
        try:
            if any(cell and not name for name, cell in zip(header[1:], cells[1:], strict=True)):
                raise SeqmillError("a cell stands under no column's name.")
            row = {name: cell for name, cell in zip(header, cells, strict=True) if name}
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
    import pandas as pd  # late, since it takes longer than the rest of a config's check

    if Path(path).stat().st_size > LARGEST_SHEET:
        raise SeqmillError(f"{path}: the limit for a sample sheet is {LARGEST_SHEET:,} bytes.")
    data = Path(path).read_bytes()
    try:
        if data.startswith(b"PK\x03\x04"):
            sheets = pd.read_excel(io.BytesIO(data), None, header=None, dtype=str, na_filter=False)
            tables = list(sheets.values())
        else:
            text = data.decode("utf-8-sig")
            tables = [
                pd.read_csv(
                    io.StringIO(text, newline=None),
                    sep=mark,
                    names=range(min(_most_in_a_line(text, mark) + 1, MOST_COLUMNS)),
                    dtype=str,
                    na_filter=False,
                    skip_blank_lines=False,
                    skipinitialspace=mark != "\t",
                )
                for mark in SEPARATORS
                if any(_is_header(line.split(mark)) for line in text.splitlines())
            ]
    except UnicodeError:
        raise SeqmillError(f"{path}: this sample sheet is not UTF-8. Save it as that.") from None
    except Exception as error:  # pandas and openpyxl have many kinds
        raise SeqmillError(f"{path}: cannot read this sample sheet: {error}") from error
    for table in tables:
        cells = [[cell.strip() for cell in row] for row in table.fillna("").to_numpy().tolist()]
        for index, row in enumerate(cells):
            if _is_header(row):
                return index + 1, [[name.lstrip("# ") for name in row], *cells[index + 1 :]]
    raise SeqmillError(f"{path}: a sample sheet needs a header with `name` and `path`.")


def _most_in_a_line(text: str, mark: str) -> int:
    return max(line.count(mark) for line in text.splitlines())


def _is_header(cells: list[str]) -> bool:
    return {"name", "path"} <= {cell.strip('#" \t').lower() for cell in cells}


def _entries(row: dict[str, str], folder: Path) -> list[Settings]:
    for column in ("name", "path", "split"):
        if row.get(column) == "":
            raise SeqmillError(f"`{column}` is empty.")
    split, problems = row.get("split", TRAIN).lower(), list[str]()
    if schema.resolve(split, schema.definition("name"), "`split`", problems) is None:
        raise SeqmillError(problems[0])
    annotations = _files(row["annotation"], folder) if row.get("annotation") else [None]
    if len(annotations) > 1:
        raise SeqmillError(f"{row['annotation']} matches several files, but one is needed.")
    fields = {name: cell for name, cell in row.items() if name not in OWN_COLUMNS}
    if "sample" in fields:
        fields["sheet.sample"] = fields.pop("sample")
    return [
        {
            "name": row["name"],
            "path": file,
            "annotation": annotations[0],
            "split": split if "split" in row else None,
            "fields": dict(fields),
        }
        for file in _files(row["path"], folder)
    ]


def _files(pattern: str, folder: Path) -> list[str]:
    """Look from the working directory, as the config does, and from the sheet's folder."""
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


def _require_one_split_a_file(path: str, entries: list[Settings]) -> None:
    splits: dict[tuple[int, int], str | None] = {}
    for entry in entries:
        first = splits.setdefault(file_identity(entry["path"]), entry["split"])
        if first != entry["split"]:
            raise SeqmillError(f"{path}: {entry['path']} is in both {first} and {entry['split']}.")

"""The `table` source: a record a row."""

from collections.abc import Iterator

from seqmill.registry import Settings
from seqmill.sources import fields
from seqmill.sources.base import Batch, Reading, Stretch, group_files
from seqmill.sources.fields import Entry, as_text
from seqmill.sources.table_readers import TableRow, table_rows


def plan(files: list[Stretch], options: Settings, shard_size: int) -> list[list[Stretch]]:
    return group_files(files, shard_size)


def read(stretch: Stretch, reading: Reading) -> Iterator[Batch]:
    entries = (_entry(stretch, row, reading) for row in table_rows(stretch, reading))
    return fields.batches(entries, reading)


def _entry(stretch: Stretch, row: TableRow, reading: Reading) -> Entry:
    options, cells = reading.options, row.cells
    sequence = cells.pop(options["sequence_column"], None)
    # Unset, these two are the columns of the usual names, where a table has them.
    id_column = "id" if options["id_column"] is None else options["id_column"]
    label_column = "label" if options["label_column"] is None else options["label_column"]
    name = as_text(cells.pop(id_column, None)).strip()
    label = cells.pop(label_column, None)
    fault = row.fault
    if isinstance(label, list | dict):
        fault = fault or f"a label must be a number or a word, but is a {type(label).__name__}."
    return Entry(
        f"row {row.line:,}" + (f" ({name[:60]!r})" if name else ""),
        name or f"{stretch.name}:{row.line}",
        sequence,
        {key: value for key, value in cells.items() if key and key not in fields.COMPUTED},
        label=as_text(label).strip(),
        fault=fault,
    )

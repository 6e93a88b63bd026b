"""The `table` source: a record a row."""

from collections.abc import Iterator

from seqmill.base.errors import warn
from seqmill.sources import entries
from seqmill.sources.base import Batch, InputFile, ReadState
from seqmill.sources.entries import Entry, as_text
from seqmill.sources.table.cells import TableRow, special_columns
from seqmill.sources.table.formats import table_rows


def read(infile: InputFile, state: ReadState) -> Iterator[Batch]:
    dropped: set[str] = set()
    special = special_columns(state.options)
    found = (_entry(infile, row, special, dropped) for row in table_rows(infile, state))
    yield from entries.batches(found, state)
    if dropped:
        hint = " To use `labels`, name it with `label_column`." if "labels" in dropped else ""
        warn(
            f"{infile.path}: columns named like those that seqmill computes are left out: "
            f"{', '.join(sorted(dropped))}.{hint}"
        )


def _entry(infile: InputFile, row: TableRow, special: tuple[str, ...], dropped: set[str]) -> Entry:
    sequence, identifier, label = map(row.cells.get, special)
    name = as_text(identifier).strip()
    metadata = {key: value for key, value in row.cells.items() if key not in special}
    for key in entries.COMPUTED.intersection(metadata):
        dropped.add(key)
        del metadata[key]
    fault = row.fault
    if isinstance(label, list | dict):
        fault = fault or f"a label must be a number or a word, but is a {type(label).__name__}."
    return Entry(
        f"row {row.line:,}" + (f" ({name[:60]!r})" if name else ""),
        name or f"{infile.name}:{row.line}",
        sequence,
        metadata,
        label=as_text(label).strip(),
        fault=fault,
    )

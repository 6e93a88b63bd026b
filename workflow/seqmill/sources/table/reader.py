"""The `table` source: one record per row."""

from collections.abc import Iterator

from seqmill.base.errors import SeqmillError, warn
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TableKeys
from seqmill.sources import entries
from seqmill.sources.base import Batch, ReadState, as_text
from seqmill.sources.entries import Entry
from seqmill.sources.label_cells import UNLABELLED_FILE
from seqmill.sources.label_field import LabelField, is_required, may_lack_labels
from seqmill.sources.table.cells import special_columns
from seqmill.sources.table.formats import table_rows
from seqmill.sources.table.header import missing_column
from seqmill.store.fields import STALE_COLUMNS


def read(infile: InputFile, state: ReadState[TableKeys]) -> Iterator[Batch]:
    dropped: set[str] = set()
    sequence, identifier, label = special_columns(state.options)
    label_field = LabelField(
        infile,
        state,
        lambda: any(label in row.cells for row in table_rows(infile, state.uncounted())),
        not_labels=(sequence, identifier, *state.options.split.columns.values()),
    )
    yield from entries.batches(
        _entries(infile, state, label_field, dropped),
        lambda: _entries(infile, state.uncounted(), None, set()),
        infile,
        state,
    )
    if label_field.is_missing and is_required(state) and not may_lack_labels(state):
        found = label_field.without_labels
        raise SeqmillError(f"{infile.path}: {missing_column('label_column', label, found)}")
    label_field.finish()
    if dropped:
        warn(
            f"{infile.path}: columns named like those that seqmill computes are left out: "
            f"{', '.join(sorted(dropped))}."
        )


def _entries(
    infile: InputFile,
    state: ReadState[TableKeys],
    label_field: LabelField | None,
    dropped: set[str],
) -> Iterator[Entry]:
    """Yield an entry for each row, and add the names of columns that are left out to `dropped`."""
    special = special_columns(state.options)
    columns = state.options.split.columns.values()
    for row in table_rows(infile, state):
        sequence, identifier, label = map(row.cells.get, special)
        if label_field and label_field.file_is_unlabelled(row.cells):
            label = UNLABELLED_FILE
        name = as_text(identifier).strip()
        metadata = {key: value for key, value in row.cells.items() if key not in special}
        for key in STALE_COLUMNS.intersection(metadata):
            dropped.add(key)
            del metadata[key]
        if name and state.several_files:  # any other id has the file's name in it
            entries.name_the_file(metadata, infile)
        yield Entry(
            f"row {row.line:,}" + (f" ({name[:60]!r})" if name else ""),
            name or f"{infile.name}:{row.line}",
            sequence,
            metadata,
            label="" if label is None else label,
            split_fields=metadata | {column: row.cells.get(column) for column in columns}
            if columns
            else None,
            fault=row.fault,
        )

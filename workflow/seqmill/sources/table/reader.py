"""The `table` source: one record per row."""

from collections.abc import Iterator

from seqmill.base.errors import SeqmillError, warn
from seqmill.config.input_files import InputFile
from seqmill.config.keys.section import as_list
from seqmill.config.keys.sources import TableKeys
from seqmill.sources import entries
from seqmill.sources.base import BadRecord, Batch, ReadState, as_text
from seqmill.sources.entries import Entry
from seqmill.sources.joined_fields import JoinedFields
from seqmill.sources.label_cells import UNLABELLED_FILE
from seqmill.sources.label_field import LabelField, is_required, may_lack_labels
from seqmill.sources.table.cells import TableRow, special_columns
from seqmill.sources.table.formats import rows_or_batches, table_rows
from seqmill.sources.table.header import missing_column
from seqmill.sources.table.layout import TakeBlock
from seqmill.store.fields import STALE_COLUMNS

LEAST_BYTES_FOR_BLOCKS = 500_000


def read(infile: InputFile, state: ReadState[TableKeys]) -> Iterator[Batch]:
    options, dropped, joined = state.options, set[str](), JoinedFields.of_job(state)
    sequence, identifier, label = special_columns(options)
    label_field = LabelField(
        infile,
        state,
        lambda: any(label in row.cells for row in _rows(infile, state.uncounted(), joined)),
        not_labels=(sequence, identifier, *options.split.columns.values()),
    )

    def read_again() -> Iterator[Entry]:
        rows = _rows(infile, state.uncounted(), joined)
        return (e for row in rows for e in _entries(row, infile, state, converter, None, set()))

    def entries_or_batches() -> Iterator[Entry | Batch]:
        take = _block_reader(infile, state, converter)
        for row in rows_or_batches(infile, state, take):
            if isinstance(row, Batch):
                yield row
            else:
                row = _with_joined(row, joined, identifier)
                yield from _entries(row, infile, state, converter, label_field, dropped)

    converter = entries.Converter(read_again, infile, state)
    yield from entries.gather(entries_or_batches(), converter, state)
    if label_field.is_missing and is_required(state) and not may_lack_labels(state):
        found = label_field.without_labels
        raise SeqmillError(f"{infile.path}: {missing_column('label_column', label, found)}")
    label_field.finish()
    if dropped:
        warn(
            f"{infile.path}: columns named like those that seqmill computes are left out: "
            f"{', '.join(sorted(dropped))}."
        )


def _block_reader(
    infile: InputFile, state: ReadState[TableKeys], converter: entries.Converter
) -> TakeBlock | None:
    """Give the reader of many rows at once, if the file is large enough to pay for its import."""
    options = state.options
    by_row = options.join or options.has_pairs or options.label_type == "per_letter"
    if by_row or len(options.label_columns) > 1 or infile.size < LEAST_BYTES_FOR_BLOCKS:
        return None
    from seqmill.sources.table.columnar import PlainRows

    return PlainRows(infile, options, converter, state.several_files).take


def _rows(
    infile: InputFile, state: ReadState[TableKeys], joined: JoinedFields | None
) -> Iterator[TableRow]:
    identifier = special_columns(state.options)[1]
    return (_with_joined(row, joined, identifier) for row in table_rows(infile, state))


def _with_joined(row: TableRow, joined: JoinedFields | None, identifier: str) -> TableRow:
    if not joined or row.fault:
        return row
    try:
        if not (name := as_text(row.cells.get(identifier)).strip()):
            raise BadRecord(f"`join` needs its id, and it has no '{identifier}'. See `id_column`.")
        return row._replace(cells=joined.add_to(name, row.cells))
    except BadRecord as error:
        return row._replace(fault=str(error))


def _entries(
    row: TableRow,
    infile: InputFile,
    state: ReadState[TableKeys],
    converter: entries.Converter,
    label_field: LabelField | None,
    dropped: set[str],
) -> Iterator[Entry]:
    """Yield a row's entry, or a pair's two, and add the columns that are left out to `dropped`."""
    options, cells = state.options, row.cells
    _, identifier, label_name = special_columns(options)
    sequences = as_list(options.sequence_column)
    label = converter.labels.value_of(cells, label_name)
    if label_field and label_field.file_is_unlabelled(cells):
        label = UNLABELLED_FILE
    name = as_text(cells.get(identifier)).strip()
    special = (*sequences, identifier, *options.label_columns, options.label_mask)
    metadata = {key: value for key, value in cells.items() if key not in special}
    for key in STALE_COLUMNS.intersection(metadata):
        dropped.add(key)
        del metadata[key]
    if name and state.several_files:  # any other id has the file's name in it
        entries.name_the_file(metadata, infile)
    columns = converter.deciding_columns
    for column in sequences:
        yield Entry(
            f"row {row.line:,}"
            + (f" ({name[:60]!r})" if name else "")
            + f", `{column}`" * options.has_pairs,
            name or f"{infile.name}:{row.line}",
            cells.get(column),
            metadata,
            label=label,
            split_fields=metadata | {key: cells.get(key) for key in columns} if columns else None,
            fault=row.fault,
            is_second=column != sequences[0],
        )

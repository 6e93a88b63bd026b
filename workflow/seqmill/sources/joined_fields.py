"""The fields that `join` adds to a record, from other files that have its id."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import BYTE_ORDER_MARK, open_binary
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.sources import TableKeys
from seqmill.sources import streams
from seqmill.sources.base import LARGEST_BATCH, BadRecord, ReadState, as_text
from seqmill.sources.fasta import parser
from seqmill.sources.fasta.header_fields import parse_fields
from seqmill.sources.table.formats import table_rows
from seqmill.sources.table.header import NoSequenceColumn

ID_COLUMNS = ("id", "name", "accession", "identifier", "entry")

Fields = dict[str, Any]


class JoinedFields:
    """Holds the joined files whole, by record id."""

    def __init__(self, state: ReadState[DatasetKeys]) -> None:
        self._files = {
            path: _by_id(path, _entries(name, path, state))
            for name, path in sorted(state.options.join.items())
        }

    @classmethod
    def of_job(cls, state: ReadState[DatasetKeys]) -> "JoinedFields | None":
        if state.options.join and "join" not in state.cache:
            state.cache["join"] = cls(state)
        joined: JoinedFields | None = state.cache.get("join")
        return joined

    def add_to(self, name: str, fields: Fields) -> Fields:
        """Give a record's fields with the joined ones. Raises if a file lacks it, or disagrees."""
        fields = dict(fields)
        for path, by_id in self._files.items():
            if (added := by_id.get(name)) is None:
                example = f" It has ids such as {next(iter(by_id))[:60]!r}." if by_id else ""
                raise BadRecord(f"{path}, under `join`, lacks the id {name[:60]!r}.{example}")
            for key, value in added.items():
                known = as_text(fields.get(key)).strip()
                if not known:
                    fields[key] = value
                elif (text := as_text(value).strip()) and text.casefold() != known.casefold():
                    raise BadRecord(
                        f"its `{key}` is {known[:40]!r}, but {text[:40]!r} in {path}. Rename one."
                    )
        return fields


def _by_id(path: str, entries: Iterator[tuple[str, int, Fields]]) -> dict[str, Fields]:
    by_id: dict[str, Fields] = {}
    for name, line, fields in entries:
        if by_id.setdefault(name, fields) != fields:
            raise SeqmillError(
                f"{path}, line {line:,}: the id {name[:60]!r} is here a second time, with other "
                "content, so `join` cannot tell which is meant."
            )
    return by_id


def _entries(
    name: str, path: str, state: ReadState[DatasetKeys]
) -> Iterator[tuple[str, int, Fields]]:
    """Yield the id, line and fields of each record of a FASTA, or each row of a table."""
    infile = InputFile(path, Path(path).name, 0)
    with open_binary(path) as (content, _):
        top = content.read(1 << 16).removeprefix(BYTE_ORDER_MARK.encode()).splitlines()
    first = next((line for line in map(bytes.strip, top) if line[:1] not in b"#;"), b"")
    if not first.startswith(b">"):
        yield from _table_entries(infile, state)
        return
    for header, pieces in parser.parse(path, streams.blocks(infile, LARGEST_BATCH, None)):
        fields = parse_fields(header.description)
        fields.pop("description", None)
        yield header.name, header.line, fields | {name: b"".join(pieces).decode(errors="replace")}


def _table_entries(
    infile: InputFile, state: ReadState[DatasetKeys]
) -> Iterator[tuple[str, int, Fields]]:
    own: Any = state.options  # a table's other keys hold for the tables that it joins
    columns = list(dict.fromkeys(filter(None, (getattr(own, "id_column", None), *ID_COLUMNS))))
    for column in columns:
        keys = TableKeys(
            format="table",
            alphabet="glycan",  # whose cells may hold separators, and whose tables have comments
            sequence_column=column,
            id_column="",
            encoding=getattr(own, "encoding", "utf-8"),
        )
        rows = table_rows(infile, replace(state.uncounted(), options=keys))  # type: ignore[arg-type]
        try:
            for row in rows:
                if row.fault and column in row.cells:
                    raise SeqmillError(f"{infile.path}, row {row.line:,}: {row.fault}")
                if identifier := as_text(row.cells.pop(column, "")).strip():
                    yield identifier, row.line, row.cells
            return
        except NoSequenceColumn:
            continue
    raise SeqmillError(
        f"{infile.path}: `join` finds a table's rows by their id, and this has no column "
        f"'{columns[0]}'. Give that name to the column with the records' ids."
    )

"""Finding a table's header, under any title, and naming the cells under it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from seqmill.errors import SeqmillError, listing
from seqmill.registry import Settings
from seqmill.sources.base import Reading, Stretch
from seqmill.sources.fields import as_text

HEADER_ROWS = 100  # the header is among this many rows, empty ones aside
COLUMN_KEYS = ("sequence_column", "id_column", "label_column")

Where = TypeVar("Where")


class TableRow(NamedTuple):
    line: int
    cells: dict[str, Any]  # by lower-case name
    fault: str | None = None


def best_header(
    stretch: Stretch, candidates: Sequence[tuple[Where, Sequence[Any]]], options: Settings
) -> tuple[Where, Sequence[Any]]:
    """The first row with the most of the wanted columns, then with the most cells."""
    required = [options[key] for key in COLUMN_KEYS if options[key]]

    def names(cells: Sequence[Any]) -> list[str]:
        return [name for name in map(header_name, cells) if name]

    def score(candidate: tuple[Where, Sequence[Any]]) -> tuple[bool, int, int]:
        found = names(candidate[1])
        return required[0] in found, len({*required, "id", "label"} & set(found)), len(found)

    where, header = max(candidates, key=score)
    if required[0] not in names(header):
        # For the message: data rows have digits more often than a header does.
        wordy = [c for c in candidates if not any(map(str.isdigit, "".join(names(c[1]))))]
        header = max(wordy or candidates[:1], key=score)[1]
    for key in COLUMN_KEYS:
        if options[key] and options[key] not in names(header):
            cause = missing_column(key, options[key], names(header))
            raise SeqmillError(f"{stretch.path}: {cause}")
    return where, header


def under_header(
    stretch: Stretch,
    header: Sequence[Any],
    rows: Iterable[tuple[int, Sequence[Any]]],
    reading: Reading,
) -> Iterator[TableRow]:
    names = column_names(stretch, header, reading.options)
    width = max(column for column, name in enumerate(names) if name) + 1
    heads = list(map(header_name, header))
    for line, cells in rows:
        filled = [column for column, cell in enumerate(cells) if as_text(cell).strip()]
        # Files that were joined end to end repeat their header.
        if not filled or (width > 1 and all(map(_names_it, heads, cells)) and len(cells) >= width):
            continue
        fault = None
        if filled[-1] >= width:
            fault = (
                f"the row has {filled[-1] + 1} cells, but the header has {width}. A cell that "
                "holds the separator, as WURCS holds commas, must be in double quotes."
            )
        padded = chain(cells, [""] * len(names))
        yield TableRow(line, {n: c for n, c in zip(names, padded, strict=False) if n}, fault)


def missing_column(key: str, wanted: str, names: Iterable[str]) -> str:
    found = listing((name[:40] for name in names), 30)
    return f"there is no column '{wanted}'. There are: {found}. Name the right one with `{key}`."


def column_names(stretch: Stretch, header: Iterable[Any], options: Settings) -> list[str]:
    """In lower case, with a number after a repeated one. A column with no name stays so."""
    names: list[str] = []
    for name in map(header_name, header):
        if name and name in names:
            if name in (*(options[key] for key in COLUMN_KEYS), "id", "label"):
                raise SeqmillError(f"{stretch.path}: two columns are named '{name}'.")
            name = f"{name}_{len(names) + 1}"
        names.append(name)
    return names


def header_name(cell: Any) -> str:
    """Each of the files that were joined into one may have brought a byte-order mark."""
    return as_text(cell).removeprefix("\ufeff").strip().lower()


def _names_it(name: str, cell: Any) -> bool:
    return header_name(cell) == name

"""Finding a table's header, under any title, and naming its columns."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from seqmill.errors import SeqmillError, listing
from seqmill.registry import Settings
from seqmill.sources.base import Stretch
from seqmill.sources.fields import as_text

HEADER_ROWS = 100  # the header is among this many rows, empty ones aside
COLUMN_KEYS = ("sequence_column", "id_column", "label_column")

Where = TypeVar("Where")


def best_header(
    stretch: Stretch, candidates: Sequence[tuple[Where, Sequence[Any]]], options: Settings
) -> tuple[Where, Sequence[Any]]:
    """The first row with the most of the wanted columns, then with the most cells."""
    required = [options[key] for key in COLUMN_KEYS if options[key]]

    def names(cells: Sequence[Any]) -> list[str]:
        return [name for name in map(_name, cells) if name]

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
            cause = missing_column(options[key], names(header))
            raise SeqmillError(f"{stretch.path}: {cause} Name the right one with `{key}`.")
    return where, header


def missing_column(wanted: str, names: Iterable[str]) -> str:
    return f"there is no column '{wanted}'. There are: {listing((n[:40] for n in names), 30)}."


def column_names(stretch: Stretch, header: Iterable[Any], options: Settings) -> list[str]:
    """In lower case, with a number after a repeated one. A column with no name stays so."""
    names: list[str] = []
    for name in map(_name, header):
        if name and name in names:
            if name in (*(options[key] for key in COLUMN_KEYS), "id", "label"):
                raise SeqmillError(f"{stretch.path}: two columns are named '{name}'.")
            name = f"{name}_{len(names) + 1}"
        names.append(name)
    return names


def _name(cell: Any) -> str:
    return as_text(cell).strip().lower()

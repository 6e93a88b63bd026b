"""What the top of a CSV or TSV file has shown about the rest of it."""

from collections.abc import Callable
from typing import NamedTuple

from seqmill.sources.base import Batch
from seqmill.sources.table.quoting import QuoteWatch


class Layout(NamedTuple):
    separator: str
    names: list[str]  # of all its columns, or "" for one that is left out
    width: int  # after which a row's cells must be empty
    trimming: bool  # whether the spaces that start a cell are left out
    has_decimal_commas: bool  # whether a label may
    quotes: QuoteWatch


# Gives the batch of some whole lines from this line on, or None if they must be read one by one.
TakeBlock = Callable[[str, int, Layout], Batch | None]

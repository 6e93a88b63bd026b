"""Noticing a CSV or TSV file whose quote marks may be plain text."""

import re

from seqmill.base.errors import SeqmillError

UNQUOTED_HINT = "If quote marks are plain text in this file, set `quoted: false`."


class QuoteWatch:
    """Raises once a file has shown both a bare quote mark and a cell that is needlessly quoted.

    A writer that quotes would have quoted the cell with the bare mark too. So the marks around
    the other cell may be part of its text.
    """

    def __init__(self, path: str, separator: str, trimming: bool) -> None:
        self._path = path
        self._separator = separator
        start = f"(?:^|(?<={re.escape(separator)})){' *' * trimming}"
        self._quoted_cell = re.compile(f'{start}"((?:[^"]++|"")*+)"')
        self._bare_line = self._quoted_line = 0

    def accepts_needless(self, line: int) -> bool:
        """Note a needlessly quoted cell, unless that would be an error. Tell whether it is none."""
        if not self._bare_line:
            self._quoted_line = self._quoted_line or line
        return not self._bare_line

    def check(self, text: str, cells: list[str], line: int) -> None:
        """Note a row's quote marks, from its `text` in the file and the `cells` it was read as."""
        if not self._quoted_line and any(
            inner and not {self._separator, "\n", '"'} & set(inner)
            for inner in self._quoted_cell.findall(text)
        ):
            self._quoted_line = line
        unseen = not self._bare_line and '"' in "".join(cells)
        if unseen and '"' in self._quoted_cell.sub("", text):
            self._bare_line = line
        if self._bare_line and self._quoted_line:
            raise SeqmillError(
                f"{self._path}: line {self._bare_line:,} has a bare quote mark, so those around a "
                f"cell of line {self._quoted_line:,} may be text too. {UNQUOTED_HINT} If not, set "
                "`quoted: true`."
            )

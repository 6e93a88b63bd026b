"""Reading the tab-separated lines of GFF, BED, bedGraph and VCF files, a chunk at a time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, count_of
from seqmill.base.user_files.decoding import BYTE_ORDER_MARK, ESCAPE_STRAY_BYTES, open_text
from seqmill.genome.runs import POSITIONS

CHUNK = 8 << 20  # characters
LONGEST_LINE = 200_000_000  # characters

Strings = Any  # an Arrow array


@dataclass(frozen=True)
class Lines:
    """Some lines of a file, with their numbers from 1."""

    path: str
    text: Strings
    numbers: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def select(self, wanted: Array) -> "Lines":
        if wanted.all():
            return self
        return Lines(self.path, self.text.filter(wanted), self.numbers[wanted])

    def refuse(self, faulty: Array, cause: Callable[[int], str]) -> None:
        """Raise for the first line that `faulty` marks, with `cause(index)` as the message."""
        if faulty.any():
            index = int(faulty.argmax())
            raise SeqmillError(f"{self.path}, line {self.numbers[index]:,}: {cause(index)}")

    def columns(self, kind: str, least: int, most: int) -> list[Strings]:
        """Give the first `most` columns, with "" where a line has fewer.

        A line with too few tabs is cut at its spaces too. `kind` names the format in messages.
        """
        cells = pc.split_pattern(self.text, "\t", max_splits=most)
        if (spaced := _lengths(cells) < least).any():
            words = pc.ascii_split_whitespace(
                pc.ascii_trim_whitespace(self.text), max_splits=most - 1
            )
            cells = pc.if_else(spaced, words, cells)
        counts = _lengths(cells)
        self.refuse(
            counts < least,
            lambda index: (
                f"{kind} has at least {least} columns between tabs, but this line has "
                f"{count_of(counts[index], 'column')}: {self.text[index].as_py()[:60]!r}"
            ),
        )
        flat, firsts = cells.flatten(), np.cumsum(counts) - counts
        picks = (pa.array(firsts + column, mask=counts <= column) for column in range(most))
        return [_unquoted(pc.ascii_trim_whitespace(flat.take(at).fill_null(""))) for at in picks]

    def positions(self, cells: Strings, name: str, least: int) -> Array:
        """Parse a column as whole numbers from `least` on. R's `1e+05` counts as one."""
        values = numbers(cells)
        self.refuse(
            ~((values >= least) & (values < POSITIONS) & (values == np.floor(values))),
            lambda index: (
                f"the {name} must be a whole number from {least}, but is "
                f"{cells[index].as_py()[:40]!r}."
            ),
        )
        return values.astype(np.int64)

    def intervals(self, chrom: Strings, start: Array, end: Array, **others: Any) -> pd.DataFrame:
        """Build a table of these columns and each `line`. Raises if an end precedes its start."""
        self.refuse(end < start, lambda _: "the end lies before the start.")
        columns = {"chrom": chrom, "start": start, "end": end, "line": self.numbers, **others}
        return pd.DataFrame(
            {k: v.to_pandas() if isinstance(v, pa.Array) else v for k, v in columns.items()}
        )


def line_chunks(path: str, last: str | None = None) -> Iterator[Lines]:
    """Yield a file's lines in one or more chunks, up to the first line that matches `last`."""
    done = 0
    with open_text(path, errors=ESCAPE_STRAY_BYTES) as (file, _):
        while True:
            text = file.read(CHUNK)
            text += (rest := file.readline(LONGEST_LINE))
            if len(rest) == LONGEST_LINE:
                raise SeqmillError(f"{path}: the limit is {LONGEST_LINE:,} characters per line.")
            if "\0" in text[:1000]:
                raise SeqmillError(f"{path}: this is binary, or UTF-16. Save it as text in UTF-8.")
            whole = pa.array(
                [text.replace(BYTE_ORDER_MARK, "").removesuffix("\n")], pa.large_string()
            )
            split = pc.split_pattern(whole, "\n").flatten()
            lines = Lines(path, split, np.arange(done + 1, done + len(split) + 1))
            ended = np.logical_or.accumulate(matches(split, last)) if last else np.zeros(1, bool)
            yield lines.select(~ended)
            if ended[-1] or len(text) < CHUNK:
                return
            done += len(split)


def without_comments(lines: Lines) -> Lines:
    """Leave out empty lines, comments, and the lines that set up a genome browser."""
    return lines.select(
        ~matches(lines.text, r'^\s*("?#|$|(track|browser)(\s*$| +[^\d\s]|\t+\w+=))')
    )


def matches(cells: Strings, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def extract(cells: Strings, pattern: str, wanted: Array) -> Strings:
    """Give what the pattern's one group matches in each wanted cell, and "" for the others."""
    found = pc.extract_regex(cells.filter(wanted), re.sub(r"\((?!\?)", "(?P<value>", pattern))
    values = pc.ascii_trim_whitespace(pc.struct_field(found, 0))
    return values.take(pa.array(np.cumsum(wanted) - 1, mask=~wanted)).fill_null("")


def numbers(cells: Strings) -> Array:
    """Parse cells as floats, with NaN for a cell that is no number."""
    try:
        return np.asarray(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return np.asarray(pd.to_numeric(cells.to_pandas(), errors="coerce"), np.float64)


def strands(cells: Strings) -> Array:
    """Parse `+` as 1, `-` as -1, and any other cell as 0."""
    plus, minus = (np.asarray(pc.equal(cells, mark)).astype(np.int8) for mark in "+-")
    signs: Array = plus - minus
    return signs


def _lengths(lists: Any) -> Array:
    return np.asarray(pc.list_value_length(lists))


def _unquoted(cells: Strings) -> Strings:
    """Take off the quotes that R and spreadsheets put around a cell."""
    quoted = pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"'))
    if not pc.any(quoted).as_py():
        return cells
    bare = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    return pc.if_else(quoted, bare, cells)

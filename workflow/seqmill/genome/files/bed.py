"""Reading BED, narrowPeak and bedGraph files."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.genome.files.intervals import IntervalFile
from seqmill.genome.files.tab_files import (
    Lines,
    Strings,
    line_chunks,
    matches,
    numbers,
    strands,
    without_comments,
)

NO_SUMMIT = -1
_HEADER = r'(?i)^\s*\S+\s+"?\w*start"?\s+"?\w*(end|stop)"?(\s|$)'
_MISSING = r"(?i)^(|\.|na|nan|null)$"
_NUMBER_LIST = r"^\d{1,11}(,\d{1,11})*,?$"


class Bed:
    """A BED file's lines in `file.table`, and the `blocks` that they cover.

    Both have `strand`, `name`, `score` and `summit`. A line that is not BED12 is one block.
    """

    def __init__(self, path: str, aliases: Mapping[str, str]) -> None:
        chunks, self._blocks = [], []
        for lines in _data_lines(path):
            cells = lines.columns("BED", 3, 12)
            start, end = lines.positions(cells[1], "start", 0), lines.positions(cells[2], "end", 0)
            blocks = _blocks(lines, cells, start, end)
            others = {"strand": strands(cells[5]), "name": cells[3], "score": cells[4]}
            others |= _peak_columns(cells, start, end, np.isin(lines.numbers, blocks["line"]))
            chunks.append(lines.intervals(cells[0], start, end, **others))
            self._blocks.append(blocks)
        self.file = IntervalFile(path, chunks, aliases)
        if len(self.file.table) and self.file.table.pop("is_macs").all():
            raise SeqmillError(_MACS_TABLE.format(path))

    def blocks(self) -> pd.DataFrame:
        table, blocks = self.file.table, pd.concat(self._blocks)
        blocks = blocks.merge(table.drop(columns=["start", "end"]), on="line")
        return pd.concat([table[~table["line"].isin(blocks["line"])], blocks], ignore_index=True)

    def summits(self) -> Array:
        """Give each line's summit as an offset from its start, or NO_SUMMIT.

        Its tenth column is that in a narrowPeak, whose seventh and eighth are no thick part.
        """
        table, path = self.file.table, self.file.path
        summit, is_named = table["summit"].to_numpy(), "narrowpeak" in path.lower()
        is_offset = (summit >= NO_SUMMIT) & (summit <= table["end"] - table["start"])
        faulty = ~np.isnan(summit) & ~(is_offset & (summit == np.floor(summit))).to_numpy()
        if not is_named and (table["is_thick"].all() or (faulty.any() and table["has_more"].any())):
            return np.full(len(table), NO_SUMMIT)
        for row in np.flatnonzero(faulty)[:1]:
            raise SeqmillError(
                f"{path}, line {table['line'].iloc[row]:,}: the summit, {summit[row]:g}, is no "
                "offset in the peak. If this is not narrowPeak, keep only its first six columns."
            )
        return np.nan_to_num(summit, nan=NO_SUMMIT).astype(np.int64)


_MACS_TABLE = (
    "{}: this is MACS's table of peaks, which counts from 1 and is not BED. Use the "
    "`_peaks.narrowPeak` or `_peaks.broadPeak` that MACS wrote beside it."
)


def _peak_columns(
    cells: list[Strings], start: Array, end: Array, has_blocks: Array
) -> dict[str, Array]:
    """Give the tenth column, and for each line the signs of what kind of file it is."""
    thick_start, thick_end, ninth, tenth = map(numbers, cells[6:10])
    is_thick = (start <= thick_start) & (thick_start <= thick_end) & (thick_end <= end)
    has_scores = ~np.isnan(thick_start + thick_end + ninth)
    has_more = ~matches(cells[10], "^$")
    return {
        "summit": np.where(has_blocks | (has_more & ~has_scores), np.nan, tenth),
        "is_thick": is_thick & ~matches(cells[8], r"[-.]"),
        "has_more": has_more,
        # Its fourth column is the length of a closed interval, and it has no strand.
        "is_macs": (numbers(cells[3]) == end - start + 1)
        & ~np.isnan(numbers(cells[5]) + thick_start),
    }


def _blocks(lines: Lines, cells: list[Strings], start: Array, end: Array) -> pd.DataFrame:
    """Give the `line`, `start` and `end` of each block of the lines that are BED12."""
    has_lists = matches(cells[10], _NUMBER_LIST) & matches(cells[11], _NUMBER_LIST)
    has_lists &= matches(cells[9], r"^\d+$") & matches(cells[11], "^0(,|$)|,")
    rows = np.flatnonzero(has_lists)
    sizes, offsets = (
        pc.split_pattern(pc.ascii_rtrim(cells[c].take(rows), ","), ",") for c in (10, 11)
    )
    counts = np.asarray(pc.list_value_length(sizes))
    is_even = (counts == np.asarray(pc.list_value_length(offsets))) & (
        counts == numbers(cells[9].take(rows))
    )
    # Lone numbers may be further columns of a narrowPeak.
    is_list = matches(cells[10].take(rows), ",") | matches(cells[11].take(rows), ",")
    _refuse(lines, rows[is_list & ~is_even], "its blocks' count, sizes and starts do not agree.")
    owners = np.repeat(rows[is_even], counts[is_even])
    size, offset = (
        np.asarray(pc.cast(column.filter(is_even).flatten(), pa.int64()))
        for column in (sizes, offsets)
    )
    low = start[owners] + offset
    is_whole = np.repeat(is_list[is_even], counts[is_even]) | (low + size == end[owners])
    _refuse(lines, owners[is_whole & (low + size > end[owners])], "a block passes the line's end.")
    columns = {"line": lines.numbers[owners], "start": low, "end": low + size}
    return pd.DataFrame({name: column[is_whole] for name, column in columns.items()})


def _refuse(lines: Lines, rows: Array, cause: str) -> None:
    lines.refuse(np.isin(np.arange(len(lines)), rows), lambda _: cause)


def read_bedgraph(path: str, aliases: Mapping[str, str]) -> IntervalFile:
    """Read a bedGraph's intervals, each with its `value`."""
    return IntervalFile(path, [_bedgraph_table(lines) for lines in _data_lines(path)], aliases)


def _bedgraph_table(lines: Lines) -> pd.DataFrame:
    chrom, start, end, value, more = lines.columns("bedGraph", 4, 5)
    lines.refuse(
        ~matches(more, "^$"),
        lambda _: "bedGraph has four columns, and this line has more, so its value is in doubt.",
    )
    values = numbers(value)
    lines.refuse(
        np.isnan(values) & ~matches(value, _MISSING),
        lambda index: f"the value must be a number, but is {value[index].as_py()[:40]!r}.",
    )
    starts, ends = lines.positions(start, "start", 0), lines.positions(end, "end", 0)
    return lines.intervals(chrom, starts, ends, value=values.astype(np.float32))


def _data_lines(path: str) -> Iterator[Lines]:
    """Yield a file's lines in chunks, without comments or a header such as `chrom start end`."""
    at_top = True
    for lines in map(without_comments, line_chunks(path)):
        if at_top and len(lines):
            first, at_top = lines.text[:1], False
            if matches(first, "^(fixed|variable)Step").any():
                raise SeqmillError(f"{path}: this is wiggle. Convert it to bigWig or bedGraph.")
            if matches(first, r"(?i)\WLength\W+(abs_summit|pileup)\W").any():
                raise SeqmillError(_MACS_TABLE.format(path))
            lines = lines.select(np.arange(len(lines)) >= matches(first, _HEADER).sum())
        yield lines

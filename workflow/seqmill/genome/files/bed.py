"""Reading BED, narrowPeak and bedGraph files."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, warn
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
_MISSING = r"(?i)^(\.|na|nan|null)$"


def read_bed(path: str, aliases: Mapping[str, str], as_regions: bool) -> IntervalFile:
    """Read BED intervals with their `strand`. `as_regions` adds `name`, `score` and `summit`."""
    chunks, has_blocks = [], False
    for lines in _data_lines(path):
        cells = lines.columns("BED", 3, 12)
        start, end = (lines.positions(cells[i], name, 0) for i, name in ((1, "start"), (2, "end")))
        has_blocks |= bool((matches(cells[10], r"^\d+,\d") & matches(cells[11], "^0,")).any())
        others = {"strand": strands(cells[5])}
        if as_regions:
            summits = _summits(lines, cells, start, end)
            others |= {"name": cells[3], "score": cells[4], "summit": summits}
        chunks.append(lines.intervals(cells[0], start, end, **others))
    if has_blocks:
        warn(
            f"{path}: each line counts from its start to its end, gaps between its blocks "
            "included. For the blocks alone, convert it with `bedtools bed12tobed6`."
        )
    return IntervalFile(path, chunks, aliases)


def _summits(lines: Lines, cells: list[Strings], start: Array, end: Array) -> Array:
    """Give each narrowPeak line's summit as an offset from its start, and NO_SUMMIT for others.

    narrowPeak has exactly ten columns, and no thickStart and thickEnd as its 7th and 8th.
    """
    thick_start, thick_end, summit = (numbers(cells[column]) for column in (6, 7, 9))
    is_thick = (start <= thick_start) & (thick_start <= thick_end) & (thick_end <= end)
    is_peak = ~np.isnan(summit) & matches(cells[10], "^$")
    if "narrowpeak" not in lines.path.lower():
        is_peak &= ~(is_thick & ~matches(cells[8], r"[-.]")).all()
    lines.refuse(
        is_peak & ((summit < NO_SUMMIT) | (summit > end - start) | (summit != np.floor(summit))),
        lambda index: (
            f"the summit, {summit[index]:g}, is no offset within the peak. If this is "
            "not narrowPeak, keep only its first six columns."
        ),
    )
    return np.where(is_peak, summit, NO_SUMMIT).astype(np.int64)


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
            lines = lines.select(np.arange(len(lines)) >= matches(first, _HEADER).sum())
        yield lines

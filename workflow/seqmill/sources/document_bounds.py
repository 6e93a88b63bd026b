"""Finding what lies between the documents of a text, in its UTF-8 bytes."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.bulk_bytes import places_of
from seqmill.base.kernels import kernel
from seqmill.config.keys.sources import TextKeys

LINE_END, BLANK, TAB = map(ord, "\n \t")

# Takes a text and the places of its line ends. Gives the boundaries' starts, and their ends.
FindBoundaries = Callable[[Array, Array], tuple[Array, Array]]


def finder_for(options: TextKeys) -> FindBoundaries | None:
    """Give the function that finds a dataset's boundaries, or None if a file is one document."""
    if options.separator is None:
        return {"line": _line_ends, "paragraph": _blank_lines}.get(options.document)
    separator = re.sub("\r\n?", "\n", options.separator).encode()  # as the text is read
    return partial(_separators, np.frombuffer(separator, np.uint8))


def _line_ends(text: Array, line_ends: Array) -> tuple[Array, Array]:
    return line_ends, line_ends + 1


def _blank_lines(text: Array, line_ends: Array) -> tuple[Array, Array]:
    """Find each run of lines with at most spaces and tabs, and take in the line end before it."""
    edges = line_ends[np.flatnonzero(np.diff(_are_blank(text, line_ends)))]
    return edges[::2], edges[1::2] + 1


@kernel
def _are_blank(text: Array, line_ends: Array) -> Array:
    """Mark the blank lines, of which the first and the last are none, as they may be cut."""
    is_blank = np.zeros(len(line_ends) + 1, np.bool_)
    for line in range(1, len(line_ends)):
        at = line_ends[line] - 1
        while text[at] == BLANK or text[at] == TAB:
            at -= 1
        is_blank[line] = at == line_ends[line - 1]
    return is_blank


def _separators(separator: Array, text: Array, line_ends: Array) -> tuple[Array, Array]:
    """Find a separator. One that holds no line end takes in one on each side."""
    starts = _occurrences(separator, text, places_of(text, int(separator[0])))
    ends = starts + len(separator)
    if LINE_END not in separator:
        ends += text.take(ends, mode="clip") == LINE_END
        starts -= (text[starts - 1] == LINE_END) & (starts > np.append(0, ends[:-1]))
    return starts, ends


@kernel
def _occurrences(wanted: Array, text: Array, candidates: Array) -> Array:
    """Keep the candidates at which `wanted` starts, but none within the one before."""
    found = free = 0
    for start in candidates:
        if free <= start <= len(text) - len(wanted):
            same = 1
            while same < len(wanted) and text[start + same] == wanted[same]:
                same += 1
            if same == len(wanted):
                candidates[found], free = start, start + same
                found += 1
    return candidates[:found]

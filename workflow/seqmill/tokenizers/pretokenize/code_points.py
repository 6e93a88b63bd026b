"""Converting UTF-8 to code points, for the tokenizer types that work on characters."""

import numpy as np

from seqmill.base.arrays import Array, Ragged

CODE_POINTS = 0x110000


def code_points(text: Ragged) -> tuple[Ragged, Array]:
    """Decode UTF-8 items into code points, and also return where each character starts.

    The starts index `text.values`, and one more marks its end: `aé` gives `[0, 1, 3]`.
    """
    points = np.frombuffer(text.values.tobytes().decode().encode("utf-32-le"), "<u4")
    starts = np.flatnonzero(np.append(text.values & 0xC0 != 0x80, True))
    return Ragged(points, np.searchsorted(starts, text.bounds)), starts


def point_table(ids: dict[str, int], others: int) -> Array:
    """Build an array that maps a code point to its character's value in `ids`, else to `others`."""
    table = np.full(CODE_POINTS, others, np.int32)
    table[[ord(character) for character in ids]] = list(ids.values())
    return table

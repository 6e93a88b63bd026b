"""Between UTF-8 and code points, for the types whose letters are characters."""

import numpy as np

from seqmill.base.arrays import Array, Ragged

CODE_POINTS = 0x110000


def code_points(text: Ragged) -> tuple[Ragged, Array]:
    """Each item's characters, and where in `text.values` each starts, with one for the end."""
    points = np.frombuffer(text.values.tobytes().decode().encode("utf-32-le"), "<u4")
    starts = np.flatnonzero(np.append(text.values & 0xC0 != 0x80, True))
    return Ragged(points, np.searchsorted(starts, text.bounds)), starts


def point_table(ids: dict[str, int], others: int) -> Array:
    """From a code point to its id."""
    table = np.full(CODE_POINTS, others, np.int32)
    table[[ord(character) for character in ids]] = list(ids.values())
    return table

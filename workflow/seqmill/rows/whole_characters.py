"""Offsets as Hugging Face gives them for byte-level tokens, worked out from the tokens' bytes."""

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of


def widen(
    spelt: Ragged, read: Array, skipped: Array, counts: Array, row_starts: Array
) -> tuple[Array, Array]:
    """Give rows' offsets and text, in which a token has all of each character that it cuts.

    `spelt` has the bytes of `read` tokens for each row. Of those, `counts` are the row's own, after
    `skipped` that come before it. The row's first character is at `row_starts` in its record.
    """
    firsts, own_bounds = bounds_of(read)[:-1], bounds_of(counts)
    own = np.repeat(firsts + skipped - own_bounds[:-1], counts) + np.arange(own_bounds[-1])
    is_within = np.append(spelt.values & 0xC0 == 0x80, False)
    is_within[spelt.bounds[firsts]] = False  # what was read for a row is apart from the last's
    starts, ends = spelt.bounds[own], spelt.bounds[own + 1]
    for _ in range(3):
        starts -= is_within[starts]
        ends += is_within[ends]
    rows = np.column_stack((starts[own_bounds[:-1]], ends[own_bounds[1:] - 1]))
    text = Ragged(spelt.values, rows.ravel()).take(np.arange(0, rows.size, 2)).values
    shifts = np.repeat(row_starts - rows[:, 0], counts)
    return np.column_stack((starts + shifts, ends + shifts)), text

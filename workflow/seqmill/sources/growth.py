"""The limit on how far windows, flanks and regions may multiply the letters of a FASTA file.

It lies far above what published models need, and stops a slip such as `stride: 1` before it has
filled the disk.
"""

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.config.keys.fasta import FastaKeys
from seqmill.sources.base import ReadState

MOST_GROWTH = 200
# A window at every base is a fair use of a small genome, and a long window of a plasmid.
MOST_GROWTH_OF_A_SMALL_FILE, MOST_LETTERS_FROM_A_SMALL_FILE = 2_000, 20_000_000_000
LETTERS_FROM_ANY_FILE = 100_000_000


def allowed_letters(letters_read: int, files: int = 1) -> int:
    """Return the most letters that the records may have, for a file with `letters_read`.

    A dataset's `files` share the allowance for small files, or many could fill the disk together.
    """
    shared = MOST_LETTERS_FROM_A_SMALL_FILE // files
    if_small = min(MOST_GROWTH_OF_A_SMALL_FILE * letters_read, shared)
    return max(MOST_GROWTH * letters_read, if_small, LETTERS_FROM_ANY_FILE // files)


def window_counts(lengths: Array, window: int, stride: int) -> Array:
    """Count the windows of records of these lengths. The one that reaches the end is the last."""
    whole = np.where(lengths >= window, (lengths - window) // stride + 1, 0)
    reached = np.where(whole > 0, (whole - 1) * stride + window, 0)
    counts: Array = whole + ((np.maximum(whole * stride, reached) < lengths) | (lengths == 0))
    return counts


def letters_in_windows(lengths: Array, options: FastaKeys) -> int:
    """Count the letters of all windows of records of these lengths, with flanks and strands."""
    window = options.window or int(lengths.max(initial=1)) or 1
    stride = options.stride or window
    counts = window_counts(lengths, window, stride)[lengths > 0].astype(float)  # may overflow int64
    last = np.minimum(lengths[lengths > 0] - (counts - 1) * stride, window)
    last = np.where(options.short_windows == "pad", window, last)
    letters = ((counts - 1) * window + last + counts * 2 * options.flank).sum()
    return int(letters) * options.records_together


def require_within_limit(
    path: str, letters_read: int, letters: int, state: ReadState[FastaKeys]
) -> None:
    """Raise if `letters`, the total of a file's records, is past the limit for that file."""
    options, allowed = state.options, allowed_letters(letters_read, state.files_at_least)
    if letters > allowed:
        raise SeqmillError(
            f"{path}: {describe_estimate(letters_read, letters, options)} The limit for this file "
            f"is {allowed:,}. {_advice(options)}"
        )


def describe_estimate(letters_read: int, letters: int, options: FastaKeys) -> str:
    keys = {"window": options.window, "stride": options.stride, "flank": options.flank}
    keys["regions.width"] = options.width
    stated = ", ".join(f"`{key}: {value}`" for key, value in keys.items() if value)
    return (
        f"with {stated or 'these regions'}, its {letters_read:,} letters would become "
        f"{letters:,} ({letters / 1e9:,.1f} GB or more on disk), which is "
        f"{letters / max(letters_read, 1):,.0f} times as many."
    )


def _advice(options: FastaKeys) -> str:
    if options.stride and options.window and options.stride < options.window:
        return (
            "`stride` is the number of letters from one window's start to the next. For windows "
            f"side by side, set `stride: {options.window}`."
        )
    return "Make the records or their flanks shorter, or divide the work among several datasets."

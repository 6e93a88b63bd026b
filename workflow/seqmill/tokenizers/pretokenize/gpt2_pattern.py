r"""Cutting UTF-8 text as GPT-2's pattern does:

's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
"""

import numpy as np

from seqmill.base.arrays import Array, Ragged, read_only
from seqmill.base.bulk_bytes import places_of
from seqmill.base.kernels import hot_loop, kernel
from seqmill.tokenizers.pretokenize.character_kinds import (
    LETTER,
    NUMBER,
    OTHER,
    SPACE,
    code_point_at,
    kinds_for,
    wide_starts,
)
from seqmill.tokenizers.pretokenize.words import WordSpans

BLANK, APOSTROPHE, TAB, ZERO, A = map(ord, " '\t0a")
S, T, M, D, R, V, E, L = map(ord, "stmdrvel")


def cut(sequence: Ragged) -> WordSpans:
    """Cut each record into words: `"it's a cat"` gives `"it"`, `"'s"`, `" a"` and `" cat"`."""
    text, bounds = read_only(sequence.values), read_only(sequence.bounds)
    apostrophes, wide = places_of(text, APOSTROPHE), wide_starts(text)
    starts = _mark_starts(text, bounds, apostrophes, wide, kinds_for(text, wide))
    return WordSpans.of_marks(sequence, starts)


@kernel
def _mark_starts(
    text: Array, bounds: Array, apostrophes: Array, wide: Array, kind_of: Array
) -> Array:
    """Return a mask that is true at each byte where a word starts, and at the text's end.

    Scanning word by word would mispredict a branch at every word's end. So the rule that holds
    almost everywhere comes first, with no branches, and the few exceptions are fixed after.
    """
    kinds = np.zeros(len(text) + 2, np.uint8)  # by byte, shifted by one
    starts = np.ones(len(text) + 1, np.bool_)
    _fill_kinds(text, wide, kind_of, kinds[1:])
    earlier, kind, later = kinds[1:], kinds[2:], kinds[3:]
    following = starts[1:]
    for at in range(len(text) - 1):
        # The last space of a run parts from it and, if it is a blank, joins the next word.
        joined = (text[at] == BLANK) & (kind[at] != SPACE)
        last_space = (kind[at] == SPACE) & (later[at] != SPACE)
        following[at] = ((kind[at] != earlier[at]) & ~joined) | last_space
    _fix_special_cases(text, bounds, apostrophes, kinds[1:], starts)
    for at in wide:  # a space of several bytes was marked at its last, not its first
        last = at + 1 + (text[at] >= 0xE0)
        if kinds[at + 1] == SPACE and starts[last]:
            starts[at], starts[last] = True, False
    return starts


@hot_loop
def _fill_kinds(text: Array, wide: Array, kind_of: Array, kinds: Array) -> None:
    """Write each character's kind into `kinds`, at every one of its UTF-8 bytes."""
    for at in range(len(text)):  # without a table, the compiler takes many bytes at a time
        byte = text[at]
        is_letter = np.uint8((byte | 32) - A) < 26
        is_number = np.uint8(byte - ZERO) < 10
        is_space = (byte == BLANK) | (np.uint8(byte - TAB) < 5)
        kinds[at] = LETTER if is_letter else NUMBER if is_number else SPACE if is_space else OTHER
    for at in wide:
        point, width = code_point_at(text, at)
        for position in range(at, at + width):
            kinds[position] = kind_of[point]


@hot_loop
def _fix_special_cases(
    text: Array, bounds: Array, apostrophes: Array, kinds: Array, starts: Array
) -> None:
    """Correct `starts` at the edges of records, and around contractions such as `'s`."""
    next_apostrophe = 0
    for record in range(len(bounds) - 1):
        first, end = bounds[record], bounds[record + 1]
        if first < end and kinds[end - 1] == SPACE:  # no word follows, so the run stays whole
            starts[end - 1] = end - 1 > first and kinds[end - 2] != SPACE
        starts[first] = True
        while next_apostrophe < len(apostrophes) and apostrophes[next_apostrophe] < end:
            at = apostrophes[next_apostrophe]
            next_apostrophe += 1
            length = _contraction_length(text, at, end)
            if length and starts[at]:
                starts[at + 1], starts[at + length] = False, True


@hot_loop
def _contraction_length(text: Array, at: int, end: int) -> int:
    """Return the length of the contraction at this apostrophe (3 for `'ll`), or 0 if none."""
    first = text[at + 1] if at + 1 < end else 0
    second = text[at + 2] if at + 2 < end else 0
    if first in (S, T, M, D):
        return 2
    return 3 if (first in (R, V) and second == E) or (first == L and second == L) else 0

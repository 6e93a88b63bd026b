"""Cutting UTF-8 text as cl100k's pattern does, which GPT-4, Llama 3 and Qwen use.

A state machine marks where words start. Two rules of the pattern look ahead, and so correct a mark
that is already made: the last space before a word goes with it, and spaces between line ends do not
start a word.
"""

from functools import cache

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.bulk_bytes import places_of
from seqmill.base.kernels import hot_loop, kernel
from seqmill.tokenizers.pretokenize.character_kinds import (
    LETTER,
    NUMBER,
    OTHER,
    code_point_at,
    kinds_for,
)
from seqmill.tokenizers.pretokenize.words import WordSpans

BLANK, LINE_END = 5, 6  # two more kinds, split off from SPACE
KINDS = 8
APOSTROPHE = ord("'")

# The states, which say what the last character was.
(
    _START,
    _LETTER,
    _LONE_SIGN,  # it starts a word, and so may lead letters
    _SIGN,
    _END_AFTER_SIGN,  # a line end that is part of the signs' word
    _LINE_END,
    _BLANK,
    _SPACE,
    _INDENT_BLANK,  # these two follow _LINE_END, which may go on after them
    _INDENT_SPACE,
    _DIGIT,  # the first; the next states are for those after it
) = range(11)
# A transition is the next state times KINDS, and these flags.
_STARTS, _LAST_STARTS, _JOINS_INDENT = 1, 2, 4


def cut(sequence: Ragged, digits: int = 3) -> WordSpans:
    """Cut each record into words. A word has at most `digits` digits."""
    text = sequence.values
    kind_of, starts = kinds_for(text), np.zeros(len(text) + 1, np.bool_)
    apostrophes = places_of(text, APOSTROPHE)
    _mark_starts(
        text, sequence.bounds, apostrophes, kind_of, _ascii(), _transitions(digits), starts
    )
    return WordSpans.of_marks(sequence, starts)


@cache
def _ascii() -> Array:
    kinds = kinds_for(np.empty(0, np.uint8))[:0x80].copy()
    kinds[list(b" \r\n")] = BLANK, LINE_END, LINE_END
    return kinds


@cache
def _transitions(digits: int) -> Array:
    blanks, indents = (_BLANK, _INDENT_BLANK), (_INDENT_BLANK, _INDENT_SPACE)
    spaces, signs = (_BLANK, _SPACE, *indents), (_LONE_SIGN, _SIGN)

    def step(state: int, kind: int) -> tuple[int, bool]:
        """Give the next state, and whether this character starts a word."""
        if kind == LETTER:
            return _LETTER, state not in (_LETTER, _LONE_SIGN, *spaces)
        if kind == NUMBER:
            return (state + 1, False) if _DIGIT <= state < _DIGIT + digits - 1 else (_DIGIT, True)
        if kind == OTHER:
            return (_SIGN, False) if state in (*signs, *blanks) else (_LONE_SIGN, True)
        if kind == LINE_END:
            if state in (*signs, _END_AFTER_SIGN):
                return _END_AFTER_SIGN, False
            return _LINE_END, state not in (_LINE_END, *spaces)
        if state in (_LINE_END, *indents):
            return _INDENT_BLANK if kind == BLANK else _INDENT_SPACE, state == _LINE_END
        return _BLANK if kind == BLANK else _SPACE, state not in spaces

    table = np.zeros((_DIGIT + digits, KINDS), np.uint8)
    for state, kind in np.ndindex(table.shape):
        following, starts = step(state, kind)
        table[state, kind] = (
            following * KINDS
            + _STARTS * starts
            + _LAST_STARTS * (state in spaces and kind in (LETTER, NUMBER, OTHER))
            + _JOINS_INDENT * (state in indents and kind == LINE_END)
        )
    return table.ravel()


@kernel
def _mark_starts(
    text: Array,
    bounds: Array,
    apostrophes: Array,
    kind_of: Array,
    ascii_kinds: Array,
    transitions: Array,
    starts: Array,
) -> None:
    for record in range(len(bounds) - 1):
        first, end = bounds[record], bounds[record + 1]
        _mark_record(text, first, end, kind_of, ascii_kinds, transitions, starts)
    starts[len(text)], record = True, 0
    for at in apostrophes:
        while bounds[record + 1] <= at:
            record += 1
        if starts[at]:
            starts[at + _contraction_length(text, at, bounds[record + 1])] = True


@hot_loop
def _mark_record(
    text: Array,
    first: int,
    end: int,
    kind_of: Array,
    ascii_kinds: Array,
    transitions: Array,
    starts: Array,
) -> None:
    state, last, last_started, indent = _START, first, 0, first
    for at in range(first, end):
        byte = text[np.uint64(at)]
        if byte < 0x80:
            kind = ascii_kinds[byte]
        elif byte < 0xC0:
            continue
        else:
            kind = kind_of[code_point_at(text, at)[0]]
        indent = at if state == _LINE_END * KINDS else indent
        transition = transitions[np.uint64(state + kind)]
        starts[np.uint64(last)] = last_started | transition & _LAST_STARTS
        if transition & _JOINS_INDENT:
            starts[indent] = False
        state, last, last_started = transition & -KINDS, at, transition & _STARTS
    if first < end:
        starts[last] = last_started


@hot_loop
def _contraction_length(text: Array, at: int, end: int) -> int:
    """Return the byte length of the contraction at this apostrophe, in any letter case, or 0."""
    first = text[at + 1] if at + 1 < end else 0
    second = text[at + 2] if at + 2 < end else 0
    if first == 0xC5 and second == 0xBF:  # the long s, which is an s to a pattern that ignores case
        return 3
    first, second = first | 0x20, second | 0x20
    if first in (ord("s"), ord("t"), ord("m"), ord("d")):
        return 2
    is_long = first in (ord("r"), ord("v")) and second == ord("e")
    return 3 if is_long or first == second == ord("l") else 0

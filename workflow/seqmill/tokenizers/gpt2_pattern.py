r"""Cutting UTF-8 text as GPT-2's pattern does:

's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
"""

import numpy as np
from tokenizers import Regex, normalizers

from seqmill.arrays import Array, Ragged
from seqmill.kernels import hot_loop, inline, kernel
from seqmill.tokenizers.word_model import Cuts

UNASKED, LETTER, NUMBER, SPACE, OTHER = range(5)
BLANK, APOSTROPHE = map(ord, " '")
S, T, M, D, R, V, E, L = map(ord, "stmdrvel")

# By code point, filled as characters turn up. Python's own tables follow another version of
# Unicode than those of `tokenizers`, so that library is asked.
_KINDS = np.zeros(0x110000, np.uint8)


def cut(sequence: Ragged) -> Cuts:
    text = sequence.values
    _learn_kinds({*map(chr, range(128)), *text[text >= 128].tobytes().decode()})
    edges = np.empty(len(text) + 1, np.int64)  # only the pages that get written take memory
    bounds = _cut(text, sequence.bounds, _KINDS, edges)
    return Cuts(edges[: bounds[-1]], edges[1 : bounds[-1] + 1], bounds)


def _learn_kinds(characters: set[str]) -> None:
    new = "".join(character for character in characters if _KINDS[ord(character)] == UNASKED)
    if new:
        marks = ((r"[^\s\p{L}\p{N}]", "!"), (r"\p{L}", "a"), (r"\p{N}", "1"), (r"\s", " "))
        marking = normalizers.Sequence([normalizers.Replace(Regex(p), mark) for p, mark in marks])
        kinds = {"a": LETTER, "1": NUMBER, " ": SPACE, "!": OTHER}
        _KINDS[list(map(ord, new))] = [kinds[mark] for mark in marking.normalize_str(new)]


@kernel
def _cut(text: Array, bounds: Array, kinds: Array, edges: Array) -> Array:
    """Fill `edges` with where the words meet, and give each record's words."""
    word_bounds = np.zeros(len(bounds), np.int64)
    _cut_records(text, bounds, kinds, edges, word_bounds)
    return word_bounds


@hot_loop
def _cut_records(
    text: Array, bounds: Array, kinds: Array, edges: Array, word_bounds: Array
) -> None:
    edges[0] = words = 0
    for record in range(len(bounds) - 1):
        at, end = bounds[record], bounds[record + 1]
        while at < end:
            start = at
            at += _contraction(text, at, end)
            if at == start:
                kind, at = _next(text, at, kinds)
                if text[np.uint64(start)] == BLANK and at < end:
                    kind = _next(text, at, kinds)[0]  # a space joins the word after it
                last = start  # where the run's last character starts
                while at < end:
                    following, after = _next(text, at, kinds)
                    if following != kind:
                        break
                    last, at = at, after
                if kind == SPACE and at < end and last > start:
                    at = last
            words += 1
            edges[np.uint64(words)] = at
        word_bounds[record + 1] = words


@inline
def _contraction(text: Array, at: int, end: int) -> int:
    """Its length, or 0 if none starts here."""
    if text[np.uint64(at)] != APOSTROPHE or at + 1 == end:
        return 0
    first = text[at + 1]
    second = text[at + 2] if at + 2 < end else 0
    if first in (S, T, M, D):
        return 2
    return 3 if (first in (R, V) and second == E) or (first == L and second == L) else 0


@inline
def _next(text: Array, at: int, kinds: Array) -> tuple[int, int]:
    """The kind of the character that starts here, and where the next one starts."""
    point = np.int64(text[np.uint64(at)])
    width = 1
    if point >= 0x80:
        width = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
        point &= 0x7F >> width
        for following in range(at + 1, at + width):
            point = point << 6 | text[following] & 0x3F
    return kinds[np.uint64(point)], at + width

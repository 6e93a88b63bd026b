"""Classifying characters as letters, numbers or spaces, for cutting text into words.

Python and `tokenizers` follow different versions of Unicode, so each character is classified by
`tokenizers` when it first occurs.
"""

import numpy as np
from tokenizers import Regex, normalizers, pre_tokenizers

from seqmill.base.arrays import Array, read_only
from seqmill.base.bulk_bytes import places_of
from seqmill.base.kernels import hot_loop, kernel

UNCLASSIFIED, LETTER, NUMBER, SPACE, OTHER = range(5)

# By code point. The pre-tokenizer `Digits` has tables of its own.
_KINDS = np.zeros(0x110000, np.uint8)
_IS_DIGIT = np.zeros(0x110000, np.bool_)


def wide_starts(text: Array) -> Array:
    """Give the places in UTF-8 text at which a character of several bytes starts."""
    return places_of(text >= 0xC0, True)


def kinds_for(text: Array, wide: Array | None = None) -> Array:
    """Give a table from code point to kind, filled in at least for this UTF-8 text.

    A caller that has the text's `wide_starts` may pass them.
    """
    if not _KINDS[0]:
        _classify(np.arange(0x80))
    wide = wide_starts(text) if wide is None else wide
    if len(new := _unclassified(read_only(text), wide, _KINDS)):
        _classify(np.unique(new))
    return _KINDS


def digit_spans(text: Array) -> Array:
    """Give the start and end of each character that the pre-tokenizer `Digits` sets apart."""
    kinds_for(text)
    return _digit_spans(text, _IS_DIGIT)


def _classify(points: Array) -> None:
    characters = "".join(map(chr, points.tolist()))
    pieces = pre_tokenizers.Digits(individual_digits=True).pre_tokenize_str(
        f"a{'aa'.join(characters)}a"
    )
    _IS_DIGIT[[ord(piece) for piece, _ in pieces if len(piece) == 1 and piece != "a"]] = True
    marks = ((r"[^\s\p{L}\p{N}]", "!"), (r"\p{L}", "a"), (r"\p{N}", "1"), (r"\s", " "))
    marking = normalizers.Sequence([normalizers.Replace(Regex(p), mark) for p, mark in marks])
    kinds = {"a": LETTER, "1": NUMBER, " ": SPACE, "!": OTHER}
    _KINDS[points] = [kinds[mark] for mark in marking.normalize_str(characters)]


@hot_loop
def code_point_at(text: Array, at: int) -> tuple[int, int]:
    """Decode the multi-byte character at `at`. Return its code point and its length in bytes."""
    byte = text[at]
    width = 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
    point = byte & 0x7F >> width
    for following in range(at + 1, at + width):
        point = point << 6 | text[following] & 0x3F
    return point, width


@kernel
def _unclassified(text: Array, wide: Array, kinds: Array) -> Array:
    points, found = np.empty(len(wide), np.int32), 0
    for at in wide:
        points[found], _ = code_point_at(text, at)
        found += kinds[points[found]] == UNCLASSIFIED
    return points[:found]


@kernel
def _digit_spans(text: Array, is_digit: Array) -> Array:
    spans, found = np.empty((len(text), 2), np.int64), 0
    for at in range(len(text)):
        point, width = code_point_at(text, at) if text[at] >= 0xC0 else (text[at] + 0, 1)
        if is_digit[point] and text[at] & 0xC0 != 0x80:
            spans[found, 0], spans[found, 1] = at, at + width
            found += 1
    return spans[:found]

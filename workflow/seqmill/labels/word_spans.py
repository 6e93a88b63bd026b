"""Trimming white space from tokens' offsets, so that a token takes its word's label."""

import re
from dataclasses import replace

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.kernels import kernel
from seqmill.store.tokens import TokenArrays, Tokens

_SPACES = [character for character in map(chr, range(0x3001)) if character.isspace()]
_IS_ASCII_SPACE = np.isin(np.arange(256), [ord(space) for space in _SPACES if space.isascii()])
_WIDE_SPACE = re.compile("|".join(space for space in _SPACES if not space.isascii()).encode())


def without_spaces(tokens: Tokens, text: Ragged, sites: Array | None) -> Tokens:
    """Give the tokens with offsets that cover `Paris` where they covered ` Paris`.

    A token of only white space stays whole. So does one whose only site, a value above 0 in
    `sites`, is on its white space.
    """
    is_space = _IS_ASCII_SPACE[text.values]
    for match in _WIDE_SPACE.finditer(text.values.data):
        is_space[match.start() : match.end()] = True
    is_site = np.zeros(len(is_space), bool) if sites is None else sites > 0
    offsets = _trimmed(tokens.as_arrays, tokens.ids.bounds, text.bounds, is_space, is_site)
    return replace(tokens, offsets=offsets)


@kernel
def _trimmed(
    as_arrays: TokenArrays, token_bounds: Array, text_bounds: Array, is_space: Array, is_site: Array
) -> Array:
    ids, steps, widths, offsets = as_arrays
    trimmed = np.empty((len(ids), 2), np.int64)
    for record in range(len(token_bounds) - 1):
        spaces, sites = is_space[text_bounds[record] :], is_site[text_bounds[record] :]
        position = 0
        for token in range(token_bounds[record], token_bounds[record + 1]):
            if len(offsets):
                start, end = offsets[token, 0], offsets[token, 1]
            else:
                start, end = position, position + widths[ids[token]]
                position += steps[ids[token]]
            first, stop = start, end
            while first < stop and spaces[first]:
                first += 1
            while first < stop and spaces[stop - 1]:
                stop -= 1
            if first == stop or (sites[start:end].any() and not sites[first:stop].any()):
                first, stop = start, end
            trimmed[token, 0], trimmed[token, 1] = first, stop
    return trimmed

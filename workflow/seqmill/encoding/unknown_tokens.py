"""Counting the unknown tokens that no unknown letter explains, a sign of a wrong tokenizer."""

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.kernels import kernel
from seqmill.store.alphabets import Alphabet
from seqmill.store.token_shards import RowTable
from seqmill.store.tokens import Tokens

LONGEST_SPOILT = 8  # letters of a token that one unknown letter explains, as in a k-mer


def count_unexplained(
    sequence: Ragged, tokens: Tokens, rows: RowTable, unknown_id: int, letters: Alphabet | None
) -> int:
    """Count the rows' unknown tokens that do not stand for the unknown letter, such as N."""
    if tokens.offsets is None:  # seqmill's own k-mers, which know every other letter
        return 0
    found = np.flatnonzero(tokens.ids.values == unknown_id)
    if letters and len(found):
        starts = sequence.bounds[np.searchsorted(tokens.ids.bounds, found, "right") - 1]
        spans = tokens.offsets[found] + starts[:, None]
        found = found[~_are_explained(sequence.values, spans, ord(letters.unknown))]
    return int(
        (np.searchsorted(found, rows.stop_token) - np.searchsorted(found, rows.first_token)).sum()
    )


@kernel
def _are_explained(text: Array, spans: Array, unknown: int) -> Array:
    explained = np.empty(len(spans), np.bool_)
    for token in range(len(spans)):
        letters, count = text[spans[token, 0] : spans[token, 1]], 0
        for letter in letters:
            count += letter == unknown
        explained[token] = count > 0 and (count == len(letters) or len(letters) <= LONGEST_SPOILT)
    return explained

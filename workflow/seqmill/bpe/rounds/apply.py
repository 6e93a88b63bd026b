"""Applying a round's merges to a block of the stream.

This is the encoder, with the tokens from before the round as its letters. They are too many for
its table of words, so the guess is simpler: a pair merges if neither neighbour's merge is earlier.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.kernels import hot_loop, kernel
from seqmill.bpe.encode import append_token
from seqmill.bpe.merge_index import MergeIndex, first_row, index_merges
from seqmill.bpe.vocabulary import MadeTokens

_CHUNK = 2048
_NEVER = 1 << 30  # later than any merge


def merges_since(vocabulary: MadeTokens, first_id: int) -> Callable[[Array], Array]:
    """Return a function that applies the merges from `first_id` on to a block of older tokens."""
    pairs = vocabulary.halves[first_id : vocabulary.next_id]
    return partial(_apply_merges, index_merges(pairs, first_id))


@kernel
def _apply_merges(merges: MergeIndex, tokens: Array) -> Array:
    merged = np.empty(len(tokens), tokens.dtype)
    guesses, ranks = np.empty(_CHUNK + 1, tokens.dtype), np.empty(_CHUNK + 2, np.int32)
    return merged[: _apply(merges, tokens, merged, guesses, ranks)]


@hot_loop
def _apply(merges: MergeIndex, tokens: Array, merged: Array, guesses: Array, ranks: Array) -> int:
    """Write the merged tokens to `merged`, and return their number."""
    count = 0
    for start in range(0, len(tokens), _CHUNK):
        chunk = tokens[start : start + _CHUNK]
        for at in range(len(chunk) - 1):
            left, right = chunk[at], chunk[at + 1]
            token = merges.hash_table[np.uint64(first_row(merges, left, right))]
            is_merge = (merges.left[token] == left) & (merges.right[token] == right) & (token > 0)
            ranks[at] = token if is_merge else _NEVER
        ranks[len(chunk) - 1] = ranks[len(chunk)] = _NEVER

        guessed, earlier, is_taken = 0, _NEVER, False
        for at in range(len(chunk)):
            rank = ranks[at]
            takes = (rank < earlier) & (rank <= ranks[at + 1])
            guesses[np.uint64(guessed)] = chunk[at] + (rank - chunk[at]) * takes
            guessed += not is_taken
            earlier, is_taken = rank, takes
        for at in range(guessed):
            count = append_token(merges, merged, 0, count, guesses[at])
    return count

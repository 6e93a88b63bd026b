"""Applying a round's merges to a block of the stream.

This is the encoder, with the tokens from before the round as its letters. They are too many for
its table of words, so the guess is simpler: a pair merges if neither neighbour's merge is earlier.
"""

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.kernels import hot_loop, kernel
from seqmill.bpe.encode import append_token
from seqmill.bpe.merge_index import MergeIndex, first_row

_STEP = 2048
_NEVER = 1 << 30  # later than any merge


@kernel
def apply_merges(merges: MergeIndex, tokens: Array) -> Array:
    merged = np.empty(len(tokens), tokens.dtype)
    guesses, ranks = np.empty(_STEP + 1, tokens.dtype), np.empty(_STEP + 2, np.int32)
    return merged[: _apply(merges, tokens, merged, guesses, ranks)]


@hot_loop
def _apply(merges: MergeIndex, tokens: Array, merged: Array, guesses: Array, ranks: Array) -> int:
    count = 0
    for start in range(0, len(tokens), _STEP):
        own = tokens[start : start + _STEP]
        for at in range(len(own) - 1):
            left, right = own[at], own[at + 1]
            token = merges.hash_table[np.uint64(first_row(merges, left, right))]
            is_merge = (merges.left[token] == left) & (merges.right[token] == right) & (token > 0)
            ranks[at] = token if is_merge else _NEVER
        ranks[len(own) - 1] = ranks[len(own)] = _NEVER

        guessed, earlier, is_taken = 0, _NEVER, False
        for at in range(len(own)):
            rank = ranks[at]
            takes = (rank < earlier) & (rank <= ranks[at + 1])
            guesses[np.uint64(guessed)] = own[at] + (rank - own[at]) * takes
            guessed += not is_taken
            earlier, is_taken = rank, takes
        for at in range(guessed):
            count = append_token(merges, merged, 0, count, guesses[at])
    return count

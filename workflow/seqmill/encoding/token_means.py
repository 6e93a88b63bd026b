"""Averaging a token shard's tracks over each token, for packed rows, which have no bases."""

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.kernels import kernel
from seqmill.store.array_file import Arrays
from seqmill.store.token_shards import Vocabulary, read_tokens
from seqmill.store.tokens import TokenArrays


def token_means(shard: Arrays, track: str) -> Array:
    """Give each token the mean of its bases' values, less those that are NaN. None left is NaN."""
    tokens, values = read_tokens(shard, Vocabulary(shard)), shard.ragged(track)
    return _means(tokens.as_arrays, tokens.ids.bounds, values.values, values.bounds)


@kernel
def _means(tokens: TokenArrays, token_bounds: Array, values: Array, bounds: Array) -> Array:
    ids, steps, widths, offsets = tokens
    means = np.empty(len(ids), np.float32)
    for record in range(len(bounds) - 1):
        of_record, start = values[bounds[record] : bounds[record + 1]], 0
        for token in range(token_bounds[record], token_bounds[record + 1]):
            low, high = start, start + widths[ids[token]]
            if len(offsets):
                low, high = offsets[token, 0], offsets[token, 1]
            total, count = 0.0, 0
            for value in of_record[low:high]:
                if value == value:
                    total, count = total + value, count + 1
            means[token], start = total / count if count else np.nan, start + steps[ids[token]]
    return means

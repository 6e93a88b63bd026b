"""The arrays that a glycan's tokens add to their shard."""

import numpy as np

from seqmill.base.arrays import Array, Ragged, downcast
from seqmill.glycans.features import glycan_features
from seqmill.store.array_file import ragged_arrays
from seqmill.store.tokens import Tokens


def feature_arrays(sequence: Ragged, tokens: Tokens) -> dict[str, Array]:
    """Compute a shard's glycan arrays, by name: per-token features and `residue_distances`."""
    if tokens.offsets is None:  # the tokens follow each other, from record to record too
        steps = tokens.steps[tokens.ids.values]
        starts = np.cumsum(steps) - steps
    else:
        spans = np.repeat(sequence.spans, tokens.ids.lengths, axis=0)
        # An end-of-word token starts where its record ends.
        starts = np.minimum(tokens.offsets[:, 0] + spans[:, 0], spans[:, 1] - 1)
    per_token, distances = glycan_features(sequence, starts)
    arrays = {name: downcast(values) for name, values in per_token.items()}
    return arrays | ragged_arrays(
        "residue_distances", Ragged(downcast(distances.values), distances.bounds)
    )

"""Choosing and hiding the tokens that a masked language model is to predict."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from seqmill.base.arrays import IGNORE, Array
from seqmill.base.errors import SeqmillError
from seqmill.rows.opened_split import OpenedSplit

# The shares of the chosen tokens that are masked and replaced, as in BERT. The rest stay.
MASK_SHARE, RANDOM_SHARE = 0.8, 0.1


@dataclass(frozen=True)
class Masking:
    """Hides `share` of a row's ordinary tokens, in spans of `span` tokens.

    A base lies in k overlapping k-mers, so a span of k hides it from the whole row. For any other
    tokenizer, `span` is 1.
    """

    share: float
    span: int
    mask_id: int
    is_ordinary: Array  # by id
    ordinary_ids: Array

    @classmethod
    def of_split(cls, split: OpenedSplit, share: float) -> "Masking":
        if isinstance(share, bool) or not isinstance(share, Real) or not 0 < float(share) <= 1:
            raise SeqmillError(
                f"`masked` is the share of tokens to predict, above 0 and at most 1, not "
                f"{share!r}. BERT's is `masked=0.15`."
            )
        if "mask" not in split.index["roles"]:
            raise SeqmillError(
                f"{split}: `masked` needs a mask token, and the tokenizer has none. Give its "
                '`special_tokens` the role `mask`, as in `mask: "[MASK]"`, and run again. For a '
                "model that predicts the next token, use `causal=True`."
            )
        if not len(split):
            raise SeqmillError(f"{split}: it has no rows to mask.")
        vocabulary, ordinary = split.vocabulary, split.ordinary_tokens
        span = 1 + int((vocabulary.widths - vocabulary.steps).max())
        return cls(
            float(share), span, split.index["roles"]["mask"], ordinary, np.flatnonzero(ordinary)
        )

    def apply(self, ids: Array, draws: np.random.Generator) -> tuple[Array, Array]:
        """Give a row's ids with some hidden, and labels: the chosen tokens' ids, else -100.

        The row is tiled with spans from a random start, and `share` of them are chosen, so each
        token has the same chance. A span is masked, replaced or kept as a whole, since a token
        that stayed would show the base that the others hide.
        """
        inputs, labels = ids.copy(), np.full(len(ids), IGNORE)
        tokens = np.flatnonzero(self.is_ordinary[ids])
        if not len(tokens):
            return inputs, labels
        tiles = (tokens + draws.integers(self.span)) // self.span
        spans = np.cumsum(np.diff(tiles, prepend=tiles[0]) > 0)
        count = int(spans[-1]) + 1
        # Rounded up or down at random. With none, a batch of short rows would have a loss of NaN.
        wanted = max(int(self.share * count + draws.random()), 1)
        fates = np.full(count, np.inf)
        fates[draws.permutation(count)[:wanted]] = draws.random(wanted)
        fates = fates[spans]

        chosen = tokens[fates < 1]
        labels[chosen] = ids[chosen]
        inputs[tokens[fates < MASK_SHARE]] = self.mask_id
        replaced = tokens[(fates >= MASK_SHARE) & (fates < MASK_SHARE + RANDOM_SHARE)]
        inputs[replaced] = draws.choice(self.ordinary_ids, len(replaced))
        return inputs, labels

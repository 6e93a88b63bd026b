"""The tokens that training has made so far, and the limits on new ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.kernels import inline


class MadeTokens(NamedTuple):
    """The separator, the alphabet and the merged tokens, by id, and the limits on new ones."""

    size: Array  # the number of tokens so far, in an array so that kernels can change it
    halves: Array  # (ids, 2): the left and right token that each was merged from
    lengths: Array  # in symbols
    replaced: Array  # the weighted number of replacements that made each
    max_length: int  # in symbols
    forbidden: Array  # spelling i is forbidden[forbidden_bounds[i] : forbidden_bounds[i + 1]]
    forbidden_bounds: Array

    @property
    def next_id(self) -> int:
        """The id that the next merge will make. Kernels read `size[0]` instead."""
        return int(self.size[0])


def make_vocabulary(
    size: int, ids: int, max_length: int, forbidden: Sequence[Sequence[int]]
) -> MadeTokens:
    """A vocabulary of `size` unmerged tokens, the separator included, that can grow to `ids`.

    `forbidden` holds the spellings that no token may have, in the caller's alphabet ids.
    """
    return MadeTokens(
        size=np.array([size], np.int64),
        halves=np.zeros((ids, 2), np.int64),
        lengths=np.ones(ids, np.int64),
        replaced=np.zeros(ids, np.int64),
        max_length=int(max_length),
        forbidden=np.array([symbol for word in forbidden for symbol in word], np.int64) + 1,
        forbidden_bounds=bounds_of(np.array([len(word) for word in forbidden], np.int64)),
    )


def merges_left(vocabulary: MadeTokens) -> int:
    return len(vocabulary.lengths) - vocabulary.next_id


def add_token(vocabulary: MadeTokens, left: int, right: int, replaced: int) -> None:
    """Append the token that joins `left` and `right`, which was made `replaced` times."""
    token = vocabulary.size[0]
    vocabulary.halves[token], vocabulary.replaced[token] = (left, right), replaced
    vocabulary.lengths[token] = vocabulary.lengths[left] + vocabulary.lengths[right]
    vocabulary.size[0] += 1


@inline
def propose_token(vocabulary: MadeTokens, left: int, right: int) -> None:
    """Fill in the next id as the merge of these two, but leave the caller to raise `size`."""
    token = vocabulary.size[0]
    vocabulary.halves[token, 0], vocabulary.halves[token, 1] = left, right
    vocabulary.lengths[token] = vocabulary.lengths[left] + vocabulary.lengths[right]


@inline
def is_forbidden(vocabulary: MadeTokens, token: int) -> bool:
    """Whether the token's symbols are one of the forbidden spellings."""
    bounds = vocabulary.forbidden_bounds
    for spelling in range(len(bounds) - 1):
        start, length = bounds[spelling], bounds[spelling + 1] - bounds[spelling]
        if length == vocabulary.lengths[token]:
            for index in range(length):
                if _symbol_at(vocabulary, token, index) != vocabulary.forbidden[start + index]:
                    break
            else:
                return True
    return False


@inline
def _symbol_at(vocabulary: MadeTokens, token: int, index: int) -> int:
    """The token's symbol at `index`, found by descending through its halves."""
    while vocabulary.lengths[token] > 1:
        left = vocabulary.halves[token, 0]
        if index < vocabulary.lengths[left]:
            token = left
        else:
            token, index = vocabulary.halves[token, 1], index - vocabulary.lengths[left]
    return token

"""BPE encoding by its definition, for merge lists that `encode.Encoder` cannot take.

In a list that was made from tiktoken's ranks, as Llama 3's is, several merges spell one token, and
a merge may come before those that make its halves. Here each piece merges its best pair, the
leftmost on a tie, until it has none. A tournament tree finds that pair in logarithmic time.
"""

import numpy as np

from seqmill.base.arrays import Array, Ragged, read_only
from seqmill.base.kernels import hot_loop, inline, kernel
from seqmill.bpe.pair_counts import COUNT, EMPTY, PAIR, find_row, pack_pair
from seqmill.bpe.sizing import table_rows

_NONE = np.iinfo(np.int64).max


class RankEncoder:
    """Encodes with a merge list in any order.

    Row i of `merges` has the ids of two halves and of their token. `id_of` gives each byte's id.
    """

    def __init__(self, merges: Array, id_of: Array) -> None:
        self._ranks = np.zeros((table_rows(len(merges) + 1), 2), np.int64)
        _fill_ranks(self._ranks, merges)
        self._wholes, self._id_of = np.ascontiguousarray(merges[:, 2]), id_of

    def encode(self, pieces: Ragged) -> Ragged:
        ids, bounds = self._id_of[pieces.values].astype(np.int32), np.zeros_like(pieces.bounds)
        longest = int(pieces.lengths.max(initial=0))
        scratch = np.empty(2 * longest, np.int64), np.empty((2, longest + 1), np.int32)
        _encode(self._ranks, self._wholes, ids, read_only(pieces.bounds), bounds, *scratch)
        return Ragged(ids[: bounds[-1]], bounds)


@inline
def _key(left: int, right: int) -> int:
    return pack_pair(left + 1, right)  # never EMPTY


@kernel
def _fill_ranks(ranks: Array, merges: Array) -> None:
    for rank in range(len(merges)):  # a pair that is listed twice keeps the later rank
        key = _key(merges[rank, 0], merges[rank, 1])
        row = find_row(ranks, key)
        ranks[row, PAIR], ranks[row, COUNT] = key, rank


@kernel
def _encode(
    ranks: Array,
    wholes: Array,
    ids: Array,
    bounds: Array,
    id_bounds: Array,
    tree: Array,
    links: Array,
) -> None:
    """Merge each piece of `ids` in place, and move what is left of it to the front."""
    written = 0
    for piece in range(len(bounds) - 1):
        tokens = ids[bounds[piece] : bounds[piece + 1]]
        _merge(ranks, wholes, tokens, tree, links[0], links[1])
        at = 0
        while at < len(tokens):
            ids[written], at = tokens[at], links[1, at]
            written += 1
        id_bounds[piece + 1] = written


@hot_loop
def _merge(
    ranks: Array, wholes: Array, ids: Array, tree: Array, before: Array, after: Array
) -> None:
    """Encode one piece in place. `before` and `after` link the tokens that are left.

    Leaf `size + i` of `tree` has the entry of the pair at i, and a node has the least below it.
    """
    size = len(ids)
    for at in range(size):
        before[at], after[at] = at - 1, at + 1
        tree[size + at] = _entry(ranks, ids, at, at + 1)
    for node in range(size - 1, 0, -1):
        tree[node] = min(tree[2 * node], tree[2 * node + 1])
    while size and tree[1] != _NONE:
        at = tree[1] & 0xFFFFFFFF
        gone = after[at]
        ids[at], after[at] = wholes[tree[1] >> 32], after[gone]
        before[after[at]] = at
        _set_leaf(tree, size + gone, _NONE)
        _set_leaf(tree, size + at, _entry(ranks, ids, at, after[at]))
        if before[at] >= 0:
            _set_leaf(tree, size + before[at], _entry(ranks, ids, before[at], at))


@hot_loop
def _entry(ranks: Array, ids: Array, at: int, following: int) -> int:
    """A pair's rank and position as one integer, or _NONE if it has no merge."""
    if following >= len(ids):
        return _NONE
    row = find_row(ranks, _key(ids[at], ids[following]))
    return _NONE if ranks[row, PAIR] == EMPTY else int(ranks[row, COUNT] << 32 | at)


@hot_loop
def _set_leaf(tree: Array, node: int, entry: int) -> None:
    """Change a leaf, and update the nodes above it."""
    tree[node] = entry
    while node > 1:
        entry = min(entry, tree[node ^ 1])
        node >>= 1
        tree[node] = entry

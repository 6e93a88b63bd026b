"""BPE encoding in one pass: guess the next token, and repair the boundary if the guess was wrong.

Call a token *reachable* if BPE encodes its letters as that one token. A sequence of reachable
tokens is the encoding of its letters exactly when no merge crosses a boundary between two of them
(`merge_index`). The encoder keeps such a sequence for the text so far, and appends guesses
(`prefix_table`). Where a merge crosses the new boundary, it undoes the later merges that stood in
the way, makes that one, and appends the parts that this freed in turn. With the merges `b c`,
`a b` and `c d`, in that order:

    ab | cd   ->   a, bc, d

Each repair trades later merges for an earlier one, so the repairs come to an end. Tokens too long
to be guessed are built by the same repair, and are never spelled out.
"""

import numpy as np

from seqmill.base.arrays import Array, Ragged, read_only
from seqmill.base.kernels import hot_loop, inline, kernel
from seqmill.bpe.merge_index import NO_MERGE, MergeIndex, first_crossing, index_merges
from seqmill.bpe.prefix_table import PrefixTable, guess_tokens, make_prefix_table

BLOCK = 2048  # positions guessed at a time


class Encoder:
    """Encodes with one merge list.

    Ids below `alphabet_size` are letters, and `pairs[i]` holds the two earlier ids that make id
    `alphabet_size + i`. `symbol_of` gives the letter for each value that a text may hold.
    `first_id` is added to every id in the result.
    """

    def __init__(
        self, pairs: Array, symbol_of: Array, *, alphabet_size: int, first_id: int
    ) -> None:
        pairs = np.array(pairs, np.int64, order="C")
        self._first_id = int(first_id)
        self._id_type = np.uint16 if first_id + alphabet_size + len(pairs) <= 2**16 else np.uint32
        self._merges = index_merges(pairs, alphabet_size)
        self._guesser = make_prefix_table(pairs, symbol_of, alphabet_size, self._id_type)

    def encode(self, pieces: Ragged) -> Ragged:
        """The ids of each piece, encoded on its own."""
        # Room for one id per letter. Pages that stay unwritten take no memory, and are given back.
        ids: Array = np.empty(len(pieces.values), self._id_type)
        id_bounds = np.zeros(len(pieces) + 1, np.int64)
        text, bounds = read_only(pieces.values), read_only(pieces.bounds)
        _encode(self._merges, self._guesser, text, bounds, ids, id_bounds)
        ids.resize(id_bounds[-1], refcheck=False)
        ids += self._first_id
        return Ragged(ids, id_bounds)


@kernel
def _encode(
    merges: MergeIndex,
    prefixes: PrefixTable,
    text: Array,
    bounds: Array,
    ids: Array,
    id_bounds: Array,
) -> None:
    """Fill `ids` and `id_bounds`. Allocates for `_encode_pieces`, which as a hot loop may not."""
    _encode_pieces(merges, prefixes, text, bounds, ids, id_bounds, np.empty(BLOCK, ids.dtype))


@hot_loop
def _encode_pieces(
    merges: MergeIndex,
    prefixes: PrefixTable,
    text: Array,
    bounds: Array,
    ids: Array,
    id_bounds: Array,
    guesses: Array,
) -> None:
    """Encode each `text[bounds[i] : bounds[i + 1]]` to `ids[id_bounds[i] : id_bounds[i + 1]]`."""
    count = 0
    for piece in range(len(bounds) - 1):
        piece_start = count
        for start in range(bounds[piece], bounds[piece + 1], BLOCK):
            stop = min(start + BLOCK, bounds[piece + 1])
            guess_tokens(prefixes, text, start, stop, guesses)
            offset = 0
            while offset < stop - start:
                token = guesses[np.uintp(offset)]
                offset += prefixes.length[token]
                count = append_token(merges, ids, piece_start, count, token)
        id_bounds[piece + 1] = count


@inline
def append_token(merges: MergeIndex, ids: Array, piece_start: int, count: int, token: int) -> int:
    """Extend the encoding `ids[piece_start:count]` by a token's letters. Returns the new count.

    Tokens that a repair frees wait in `ids[pending:]`, in the order of the text. They cannot
    overlap the encoding, because `ids` has room for every letter.
    """
    pending = len(ids)
    since = 0  # no merge earlier than this crosses the boundary before `token`
    while True:
        merged = NO_MERGE
        if count > piece_start:
            merged = first_crossing(merges, ids[count - 1], token, since)
        if merged == NO_MERGE:
            since = 0
            ids[count] = token
            count += 1
            if pending == len(ids):
                break
        else:
            since = merged  # the repair changes nothing that came earlier
            # Free the merge's right half from the start of `token`.
            while token != merges.right[merged]:
                pending -= 1
                ids[pending] = merges.right[token]
                token = merges.left[token]
            # Free its left half from the end of the last token, and make the rest pending.
            kept = count = count - 1
            last = ids[kept]
            while last != merges.left[merged]:
                ids[count] = merges.left[last]
                count += 1
                last = merges.right[last]
            pending -= 1
            ids[pending] = merged
            while count > kept:
                count -= 1
                pending -= 1
                ids[pending] = ids[count]
        token = ids[pending]
        pending += 1
    return count

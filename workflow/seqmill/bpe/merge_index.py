"""Whether BPE would merge across the boundary between two neighbouring tokens.

BPE makes its merges in the order of their ids, and those of one id from left to right, so an id
also says when a token is made. Follow the left token down its right halves, and the right token
down its left halves, and you meet every pair that ever stood at the boundary. A merge *crosses* the
boundary if it joins one of these pairs before a merge on either side has used up one of the two.

With the merges `b c` and then `a b`, `b c` crosses `ab | c`, but nothing crosses `a | bc`.
"""

from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.kernels import inline, kernel

NO_MERGE = 0  # a letter's id, so never a merge's
BITMAP_IDS = 4096  # ids below this have a row and a column in the crossing bitmap: 2 MB in all


class MergeIndex(NamedTuple):
    """A merge list, indexed for `first_crossing`."""

    alphabet_size: int
    left: Array  # by id: the two halves of a token; unused for letters
    right: Array
    hash_table: Array  # merge ids, hashed by their halves; linear probing, NO_MERGE where free
    crossing_bitmap: Array  # bit (a, b): whether a merge below BITMAP_IDS crosses `a | b`


def index_merges(pairs: Array, alphabet_size: int) -> MergeIndex:
    """Index a merge list, in which `pairs[i]` makes id `alphabet_size + i`."""
    left, right = np.pad(pairs, ((alphabet_size, 0), (0, 0))).T.astype(np.uint32, order="C")
    # Most look-ups miss, and a sparse table lets them end at the first row.
    hash_table = np.full(8 << len(pairs).bit_length(), NO_MERGE, np.uint32)
    merges = MergeIndex(
        alphabet_size, left, right, hash_table, _make_crossing_bitmap(pairs, alphabet_size)
    )
    _fill_hash_table(merges)
    return merges


@inline
def first_crossing(merges: MergeIndex, before: int, after: int, since: int) -> int:
    """The id of the earliest merge that crosses `before | after`, or NO_MERGE.

    The caller vouches that no merge with an id below `since` does, which shortens the search.
    """
    first = NO_MERGE
    before_taken = after_taken = len(merges.left)  # when a merge on its own side takes each
    while True:
        newer = max(before, after)
        # Where the bitmap shows no crossing, only this pair can still have one, by a later merge.
        clear_in_bitmap = newer < BITMAP_IDS and not _is_crossed(merges, before, after)
        if clear_in_bitmap and len(merges.left) <= BITMAP_IDS:
            break
        merged = _merge_of(merges, before, after)
        # Of two merges with one id the left comes first, hence < on one side and <= on the other.
        if merged != NO_MERGE and merged < before_taken and merged <= after_taken:
            first = merged
        if clear_in_bitmap or newer < max(since, merges.alphabet_size):
            break
        if before > after:  # go back in time by undoing the newer of the two
            before_taken, before = before, merges.right[before]
        else:
            after_taken, after = after, merges.left[after]
    return first


@inline
def _is_crossed(merges: MergeIndex, before: int, after: int) -> bool:
    return bool(merges.crossing_bitmap[before, after >> 3] >> (after & 7) & 1)


@inline
def _merge_of(merges: MergeIndex, left: int, right: int) -> int:
    """The id that joins these two, or NO_MERGE."""
    return int(merges.hash_table[_find_row(merges, left, right)])


@inline
def first_row(merges: MergeIndex, left: int, right: int) -> int:
    """The row of `hash_table` at which the search for this pair starts, and mostly ends."""
    hashed = left * 0x2545F4914F6CDD1D + right * 0x5851F42D4C957F2D
    return hashed >> 32 & (len(merges.hash_table) - 1)


@inline
def _find_row(merges: MergeIndex, left: int, right: int) -> int:
    """The row of `hash_table` that holds this pair's merge, or the free one where it belongs."""
    row = first_row(merges, left, right)
    while True:
        merged = merges.hash_table[row]
        if merged == NO_MERGE or (merges.left[merged] == left and merges.right[merged] == right):
            break
        row = (row + 1) & (len(merges.hash_table) - 1)
    return row


@kernel
def _fill_hash_table(merges: MergeIndex) -> None:
    for merged in range(merges.alphabet_size, len(merges.left)):
        merges.hash_table[_find_row(merges, merges.left[merged], merges.right[merged])] = merged


def _make_crossing_bitmap(pairs: Array, alphabet_size: int) -> Array:
    """Build `MergeIndex.crossing_bitmap`. Python's integers serve as sets of ids."""
    size = min(alphabet_size + len(pairs), BITMAP_IDS)
    merge_ids = range(alphabet_size, size)
    lefts, rights = pairs[: len(merge_ids)].T.tolist()

    # starting_with[t]: the tokens whose left edge is t, as of the merge that the loop is at.
    starting_with = [1 << token for token in range(size)]
    for merged, left in zip(reversed(merge_ids), reversed(lefts), strict=True):
        starting_with[left] |= starting_with[merged]

    rows = [0] * size
    for merged, left, right in zip(merge_ids, lefts, rights, strict=True):
        rows[merged] = rows[right]  # before its merge, this token ended in its right half
        rows[left] |= starting_with[right]
        starting_with[left] &= ~starting_with[merged]

    packed = b"".join(row.to_bytes(-(-size // 8), "little") for row in rows)
    return np.frombuffer(packed, np.uint8).reshape(size, -(-size // 8))

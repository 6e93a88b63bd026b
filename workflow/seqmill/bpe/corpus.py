"""The training text as one array of token ids, which merges rewrite in place."""

from functools import partial
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, read_only
from seqmill.base.kernels import kernel
from seqmill.bpe.worker_pool import WorkerPool

SEPARATOR = 0  # so inside the trainer every id is one more than the caller's


class SlotCorpus(NamedTuple):
    """Pieces end to end, with a separator before the first and after each.

    A corpus is *compact* when each token fills one slot, as it does between epochs. A merge moves
    nothing, so positions stay valid: the new token fills the slots of both its halves. Its first
    slot holds its id, its last holds `~id`, and any between are negative. So both neighbours of a
    token are one read away, and a slot that is not negative starts a token.

        a  b  c  d      merge a b to X, then X c to Y
        X ~X  c  d
        Y ~X ~Y  d
    """

    slots: Array  # int16, or int32 for more ids than that holds
    weights: Array  # int64 and positive: for each slot, its piece's weight. Empty if all are 1.

    def part(self, start: int, stop: int) -> "SlotCorpus":
        """A view of the slots from `start` to `stop`, with their weights."""
        return SlotCorpus(self.slots[start:stop], self.weights[start:stop])


def append_pieces(
    corpus: SlotCorpus,
    length: int,
    text: Array,
    spans: Array,
    weights: Array | None,
    symbol_of: Array,
) -> int:
    """Write the spans of `text` as ids after the first `length` slots, and return the new length.

    The arguments are those of `train.Pieces` and `train.train`. A barrier becomes a separator, and
    a piece of weight 0 is left out.
    """
    spans = np.ascontiguousarray(spans, np.int64).reshape(-1, 2)
    sizes = spans[:, 1] - spans[:, 0]
    if len(spans) and (spans.min() < 0 or spans.max() > len(text) or sizes.min() < 0):
        raise ValueError("a span is not within its text")
    if length + sizes.sum() + len(spans) > len(corpus.slots):
        raise ValueError("there are more symbols or pieces than announced")
    if weights is not None and (len(weights) != len(spans) or weights.min(initial=0) < 0):
        raise ValueError("each span needs one weight, which is not negative")
    id_of = np.append(symbol_of + 1, SEPARATOR).astype(np.uint32)
    weights = np.empty(0, np.int64) if weights is None else weights.astype(np.int64, copy=False)
    return _append_pieces(
        corpus, length, read_only(text), read_only(spans), read_only(weights), id_of
    )


@kernel
def _append_pieces(
    corpus: SlotCorpus, length: int, text: Array, spans: Array, weights: Array, id_of: Array
) -> int:
    slots = corpus.slots
    unknown = np.uint32(len(id_of) - 1)
    for piece in range(len(spans)):
        if len(weights) and weights[piece] == 0:
            continue
        start = length
        previous = SEPARATOR
        for letter in text[spans[piece, 0] : spans[piece, 1]]:
            token = id_of[min(letter, unknown)]
            slots[np.uint64(length)] = token
            length += (token | previous) != SEPARATOR  # one separator stands for a run of barriers
            previous = token
        slots[length] = SEPARATOR
        length += previous != SEPARATOR
        if len(weights):
            corpus.weights[start:length] = weights[piece]
    return length


def compact(corpus: SlotCorpus, pool: WorkerPool) -> SlotCorpus:
    """Shrink every token to one slot, in place, and return the part that is still in use."""
    chunks = pool.split_range(len(corpus.slots))
    sizes = pool.run(partial(_compact, corpus.part(start, stop)) for start, stop in chunks)
    length = 0
    for (start, _), size in zip(chunks, sizes, strict=True):
        for array in corpus:
            array[length : length + size] = array[start : start + size]
        length += size
    return corpus.part(0, length)


@kernel
def _compact(corpus: SlotCorpus) -> int:
    """Move the slots that start a token to the front, and return their number."""
    # Here and in other scans, always writing but only sometimes advancing spares a branch that
    # cannot be predicted, and an unsigned index spares numba's test for a negative one.
    slots, weights = corpus
    size = 0
    for position in range(len(weights)):
        weights[np.uint64(size)] = weights[position]
        size += slots[position] >= 0
    size = 0
    for position in range(len(slots)):
        token = slots[position]
        slots[np.uint64(size)] = token
        size += token >= 0
    return size

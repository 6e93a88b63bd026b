"""Encoding words with the merges and ids of any `tokenizer.json`."""

from operator import itemgetter

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.bpe.by_rank import RankEncoder
from seqmill.bpe.encode import Encoder
from seqmill.tokenizers.foreign import Unsupported
from seqmill.tokenizers.spec import Spec


def unsupported_key(spec: Spec) -> str | None:
    """Give the first key that makes a file's BPE do more than apply its merges, if it sets any."""
    keys = ("continuing_subword_prefix", "end_of_word_suffix", "byte_fallback")
    return next(filter(spec["model"].get, keys), None)


class Merges:
    """Applies a file's BPE merges to words.

    `id_of` maps each byte to its id. Its value for a byte that never occurs does not matter.
    """

    def __init__(self, spec: Spec, id_of: Array, id_type: "np.dtype[np.unsignedinteger]") -> None:
        model, self._id_type = spec["model"], id_type
        if key := unsupported_key(spec):
            raise Unsupported(f"its model sets `{key}`")
        pairs = model["merges"]  # as lists, since `tokenizers` has written the file anew
        columns = (map(itemgetter(0), pairs), map(itemgetter(1), pairs), map("".join, pairs))
        ids = (np.fromiter(map(model["vocab"].get, column), np.int64) for column in columns)
        self.table = np.column_stack([*ids])  # the halves' ids, and the whole's

        # The fast encoder numbers letters first, and then each merge's token in turn.
        wholes = self.table[:, 2]
        letters = np.setdiff1d(np.append(id_of, self.table[:, :2]), wholes)
        self._file_ids = np.append(letters, wholes).astype(id_type)
        engine_ids = np.zeros(int(self._file_ids.max()) + 1, np.int64)
        engine_ids[self._file_ids] = numbers = np.arange(len(self._file_ids))
        halves = engine_ids[self.table[:, :2]]
        is_in_order = (halves.max(axis=1, initial=0) < numbers[len(letters) :]).all()
        self._encoder: Encoder | RankEncoder
        if is_in_order and (engine_ids[self._file_ids] == numbers).all():
            self._encoder = Encoder(
                halves, engine_ids[id_of], alphabet_size=len(letters), first_id=0
            )
        else:
            self._encoder = RankEncoder(self.table, id_of)

    def encode(self, words: Ragged) -> Ragged:
        ids = self._encoder.encode(words)
        if isinstance(self._encoder, RankEncoder):
            return Ragged(ids.values.astype(self._id_type), ids.bounds)
        return Ragged(self._file_ids[ids.values], ids.bounds)

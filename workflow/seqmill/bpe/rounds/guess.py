"""The first round, which guesses its merges from a sample and then proves them on the whole.

The stream is cut into the guessed tokens, and their pairs are counted. That gives the exact count
of every pair of letters: each lies within a guessed token, or between two. So BPE can run on the
guessed tokens alone, as on words, until its best pair also stands between two of them. In DNA that
is after some 100 merges, which are four fifths of all replacements.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.kernels import kernel
from seqmill.bpe.corpus import SEPARATOR, SlotCorpus
from seqmill.bpe.encode import Encoder
from seqmill.bpe.pair_counts import Rank
from seqmill.bpe.rounds.counting import may_merge
from seqmill.bpe.rounds.stream import recut_blocks
from seqmill.bpe.sizing import choose_sizing
from seqmill.bpe.train import learn_merges
from seqmill.bpe.vocabulary import MadeTokens, add_token, make_vocabulary, merges_left
from seqmill.bpe.worker_pool import WorkerPool

MAX_IDS = 256  # of the guessed vocabulary
LONGEST = 32  # letters in a guessed token
_CUT_SEARCH = 4000  # positions at a block's end in which to look for a place that no token spans
_ALWAYS_COPIED = 4  # ids of each token, whatever its length, which spares a branch


class Guess:
    """Tokens learned from a sample. The `vocabulary` that it is given has no merges yet."""

    def __init__(self, sample: Array, vocabulary: MadeTokens, pool: WorkerPool) -> None:
        letters, ids = vocabulary.next_id, min(MAX_IDS, len(vocabulary.lengths))
        guessed = make_vocabulary(letters, ids, min(LONGEST, vocabulary.max_length), ())
        sizing = choose_sizing(len(sample) + 2, ids)
        slots = np.pad(sample.astype(sizing.id_type), 1, constant_values=SEPARATOR)
        learn_merges(SlotCorpus(slots, np.empty(0, np.int64)), guessed, (-1, 0), sizing, pool)
        pairs = guessed.halves[letters : guessed.next_id]
        self._encoder = Encoder(pairs, np.arange(letters), alphabet_size=letters, first_id=0)
        # By guessed id: its letters at first, and then the true tokens that it is made of.
        self._parts = [[letter] for letter in range(letters)]
        for left, right in pairs.tolist():
            self._parts.append(self._parts[left] + self._parts[right])
        self._table, self._lengths = self._as_table()

    @property
    def ids(self) -> int:
        return len(self._parts)

    def between_tokens(self, blocks: Iterable[Array]) -> Iterator[Array]:
        """Recut blocks of letters where no token spans. A bad cut only proves fewer merges."""
        return recut_blocks(blocks, lambda block: _last_cut(block, self._table, self._lengths))

    def encode(self, letters: Array) -> Array:
        """Turn a block of letters into guessed tokens."""
        tokens = self._encoder.encode(Ragged(letters, np.array([0, len(letters)]))).values
        return tokens.astype(letters.dtype, copy=False)

    def prove(self, pair_counts: Array, vocabulary: MadeTokens, too_rare: Rank) -> int:
        """Add the corpus's true first merges to the vocabulary, and return the stream's length.

        `pair_counts` has at [a, b] how often the guessed token a stands before b.
        """
        before, after = np.nonzero(pair_counts)
        weights, occurrences = pair_counts[before, after], pair_counts.sum(axis=0).tolist()
        while merges_left(vocabulary) and (token := vocabulary.next_id) < MAX_IDS:
            firsts, lasts = np.array([(parts[0], parts[-1]) for parts in self._parts]).T
            between = lasts[before] * MAX_IDS + firsts[after]
            counts = np.zeros(MAX_IDS * MAX_IDS, np.int64)
            np.add.at(counts, between, weights)
            for parts, count in zip(self._parts, occurrences, strict=True):
                for left, right in pairwise(parts):
                    counts[left * MAX_IDS + right] += count
            if not (
                pair := _best_pair(counts.reshape(MAX_IDS, MAX_IDS)[:token], vocabulary, too_rare)
            ):
                break
            merged = [_replace_pair(parts, pair, token) for parts in self._parts]
            # In a run such as `a a | a`, the first two merge, and the third finds no partner.
            ends_in_left = np.array([parts[-1] == pair[0] for parts in merged])
            if (ends_in_left[before] & (firsts[after] == pair[1])).any():
                break
            changes = zip(self._parts, merged, occurrences, strict=True)
            add_token(vocabulary, *pair, sum((len(a) - len(b)) * n for a, b, n in changes))
            self._parts = merged
        self._table, self._lengths = self._as_table()
        return int(self._lengths @ occurrences)

    def to_true_tokens(self, tokens: Array) -> Array:
        """Turn a block of guessed tokens into the tokens that `prove` added to the vocabulary."""
        return _spell(tokens, self._table, self._lengths)

    def _as_table(self) -> tuple[Array, Array]:
        """Return `_parts` for kernels: a padded row for each guessed id, and its length."""
        table = np.array([parts + [0] * (LONGEST - len(parts)) for parts in self._parts], np.uint8)
        return table, np.array([len(parts) for parts in self._parts])


def _best_pair(counts: Array, vocabulary: MadeTokens, too_rare: Rank) -> tuple[int, int] | None:
    """Return the most frequent pair that may merge, or None. Overwrites `counts`."""
    counts[SEPARATOR] = counts[:, SEPARATOR] = 0
    while True:
        left, right = divmod(int(counts.argmax()), MAX_IDS)
        if counts[left, right] <= -too_rare[0]:
            return None
        fits = vocabulary.lengths[left] + vocabulary.lengths[right] <= vocabulary.max_length
        if fits and may_merge(np.array([left << 32 | right]), vocabulary)[0]:
            return left, right
        counts[left, right] = 0


def _replace_pair(tokens: list[int], pair: tuple[int, int], merged: int) -> list[int]:
    result: list[int] = []
    for token in tokens:
        if result and (result[-1], token) == pair:
            result[-1] = merged
        else:
            result.append(token)
    return result


@kernel
def _last_cut(letters: Array, table: Array, lengths: Array) -> int:
    """Find a place near the end that no token's spelling spans or, in a long repeat, any place."""
    last = len(letters) - LONGEST
    for cut in range(last, max(last - _CUT_SEARCH, 0), -1):
        is_spanned = False
        for token in range(len(table)):
            for start in range(max(cut - lengths[token] + 1, 0), cut):
                same = 0
                while same < lengths[token] and letters[start + same] == table[token, same]:
                    same += 1
                is_spanned |= same == lengths[token]
        if not is_spanned:
            return cut
    return last & -LONGEST if last > _CUT_SEARCH else 0


@kernel
def _spell(tokens: Array, table: Array, lengths: Array) -> Array:
    """Replace each token with its row of `table`."""
    size = 0
    for token in tokens:
        size += lengths[token]
    spelled, at = np.empty(size + _ALWAYS_COPIED, tokens.dtype), 0
    for token in tokens:
        for offset in range(_ALWAYS_COPIED):
            spelled[np.uint64(at + offset)] = table[token, offset]
        for offset in range(_ALWAYS_COPIED, lengths[token]):
            spelled[at + offset] = table[token, offset]
        at += lengths[token]
    return spelled[:size]

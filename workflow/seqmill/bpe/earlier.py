"""Applying the merges that training goes on from, and counting what each of them replaces."""

from collections.abc import Iterator

import numpy as np

from seqmill.base.arrays import Array
from seqmill.bpe.corpus import SEPARATOR, SlotCorpus
from seqmill.bpe.rounds.apply import merges_since
from seqmill.bpe.vocabulary import MadeTokens, add_token


class EarlierMerges:
    """Adds `pairs`, in the caller's ids, to a vocabulary that has no merges yet."""

    def __init__(self, vocabulary: MadeTokens, pairs: Array) -> None:
        self._vocabulary, self._first = vocabulary, vocabulary.next_id
        for left, right in (pairs + 1).tolist():
            add_token(vocabulary, left, right, 0)
        self._merge = merges_since(vocabulary, self._first)
        self._counts = np.zeros(vocabulary.next_id, np.int64)

    def apply(self, corpus: SlotCorpus) -> SlotCorpus:
        """Give a compact corpus of letters as tokens, in the same memory."""
        tokens = self._merge(corpus.slots)
        merged = corpus.part(0, len(tokens))
        if len(corpus.weights):  # a piece's weight is also on the separator after it
            weights = corpus.weights[corpus.slots == SEPARATOR]
            lengths = np.diff(np.flatnonzero(tokens == SEPARATOR), prepend=-1)
            merged.weights[:] = np.repeat(weights, lengths)
        merged.slots[:] = tokens
        np.add.at(self._counts, tokens, merged.weights if len(merged.weights) else 1)
        return merged

    def apply_to_blocks(self, blocks: Iterator[Array]) -> Iterator[Array]:
        """Give a shard's blocks of letters as blocks of tokens.

        More letters can change a token only through a chain of ever later merges, one for each
        token between. So only as many tokens as there are merges are held back and merged again.
        """
        unsure, held = len(self._counts) - self._first + 1, None
        for block in blocks:
            letters = block if held is None else np.concatenate((held, block))
            final = self._merge(letters)[:-unsure]
            counts = np.bincount(final, minlength=len(self._counts))
            held = letters[counts @ self._vocabulary.lengths[: len(counts)] :]
            self._counts += counts
            if len(final):
                yield final
        assert held is not None
        np.add.at(self._counts, rest := self._merge(held), 1)
        yield rest

    def note_replacements(self) -> None:
        """Record how often each token was made: it is still there, or is half of a later one."""
        made, halves = self._counts.tolist(), self._vocabulary.halves
        for token in reversed(range(self._first, len(made))):
            for half in halves[token].tolist():
                made[half] += made[token]
        self._vocabulary.replaced[self._first : len(made)] = made[self._first :]

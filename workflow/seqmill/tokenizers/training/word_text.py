"""Training text from word counts: distinct words with weights or, past memory, each occurrence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.kernels import kernel
from seqmill.bpe.rounds.stream import Text
from seqmill.bpe.sizing import memory_needed
from seqmill.store.word_counts import WordCounts, sum_word_counts_within
from seqmill.tokenizers.training.corpus import TrainingText

BYTES_PER_WORD = 120  # while counts are summed


@dataclass(frozen=True)
class Words:
    """Each shard's word counts, which can be read again."""

    shards: list[Callable[[], WordCounts]]
    as_symbols: Callable[[Ragged], Ragged] = lambda text: text
    memory_per_byte: int = 3  # of a word, to sum the counts and to turn it into symbols

    def __iter__(self) -> Iterator[WordCounts]:
        return (read() for read in self.shards)

    def distinct(self, memory: int, vocabulary: int) -> TrainingText | None:
        """Give the distinct words with their counts, or None if they need more memory to train."""

        def fits(size: int, count: int) -> bool:
            return self.memory_per_byte * size + BYTES_PER_WORD * count <= memory

        if not (words := sum_word_counts_within(self, fits)):
            return None
        text = TrainingText.of_words(WordCounts(self.as_symbols(words.text), words.counts))
        needed = memory_needed(text.symbols, text.spans, vocabulary, True)
        return text if needed + text.largest_batch <= memory else None

    def occurrences(self, symbol_of: Array, barrier: int) -> tuple[TrainingText, int]:
        """Give each word as often as it occurs, in alphabet ids and with `barrier` after it.

        Also gives the number of symbols, not counting the barriers.
        """
        id_of = np.where(symbol_of < 0, barrier, symbol_of).astype(np.min_scalar_type(barrier))

        @lru_cache(maxsize=1)
        def load(shard: int) -> tuple[Array, Array, Array]:
            load.cache_clear()  # before the next is read
            words = self.shards[shard]()
            text = self.as_symbols(words.text)
            values, sizes = (
                np.insert(id_of[text.values], text.bounds[1:], barrier),
                text.lengths + 1,
            )
            return values, bounds_of(sizes), bounds_of(sizes * words.counts)

        def read(shard: int, start: int, stop: int) -> Array:
            return _repeated_words(*load(shard), start, stop)

        texts, total, barriers, held = [], 0, 0, 0
        for shard in range(len(self.shards)):
            values, bounds, starts = load(shard)
            texts.append(Text(np.array([[0, starts[-1]]]).copy, partial(read, shard)))
            total += int(starts[-1])
            barriers += int((np.diff(starts) // np.diff(bounds)).sum())
            held = max(held, self.memory_per_byte * len(values) + 48 * len(bounds))
        return TrainingText(None, total, len(texts), 0, texts, held), total - barriers


@kernel
def _repeated_words(values: Array, bounds: Array, starts: Array, start: int, stop: int) -> Array:
    """Give a part of the text in which word i is repeated from `starts[i]` to `starts[i + 1]`."""
    text = np.empty(stop - start, values.dtype)
    word = np.searchsorted(starts, start, "right") - 1
    at = bounds[word] + (start - starts[word]) % (bounds[word + 1] - bounds[word])
    for position in range(start, stop):
        while position >= starts[word + 1]:
            word += 1
            at = bounds[word]
        text[position - start] = values[at]
        at = bounds[word] if at + 1 == bounds[word + 1] else at + 1
    return text

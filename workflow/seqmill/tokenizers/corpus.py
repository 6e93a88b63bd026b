"""The text that a tokenizer learns from, and the threads and memory that training may use."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.config.registry import Settings
from seqmill.data.records import read_core_spans, read_sequence
from seqmill.data.word_counts import WordCounts

SAMPLED_BLOCK = 10_000  # symbols; `sample` draws blocks, since a record may be a chromosome


@dataclass(frozen=True)
class TrainingText:
    """Training text as batches that can be read only once, with their sizes known beforehand."""

    batches: Iterable[tuple[Array, Array, Array | None]]  # values, (n, 2) spans of them, weights
    symbols: int  # in all spans
    spans: int
    largest_batch: int  # bytes
    weighted: bool = False

    @classmethod
    def of_words(cls, words: WordCounts) -> "TrainingText":
        """Train on distinct words, each weighted by its count."""
        text = words.text
        # Per word: its bounds, spans and count, and as much again for copies.
        held = text.values.nbytes + 64 * len(text)
        batch = (text.values, text.spans, words.counts)
        return cls([batch], len(text.values), len(text), held, weighted=True)

    @classmethod
    def of_sequences(cls, batches: list[Ragged], sample: Settings | None) -> "TrainingText":
        """Train on sequences held in memory, or on a `sample` of them."""
        return cls._with_sizes(
            (b.values for b in batches), lambda: (b.spans for b in batches), sample
        )

    @classmethod
    def of_shards(cls, shards: list[Path], sample: Settings | None) -> "TrainingText":
        """Train on the cores of the shards' records, or on a `sample` of them.

        Only one shard is in memory at a time.
        """
        return cls._with_sizes(
            map(read_sequence, shards), lambda: map(read_core_spans, shards), sample
        )

    @classmethod
    def _with_sizes(
        cls,
        values: Iterable[Array],
        all_spans: Callable[[], Iterator[Array]],
        sample: Settings | None,
    ) -> "TrainingText":
        """Go through `all_spans()` once for the sizes, and again to train."""

        def spans() -> Iterator[Array]:
            return _sample_blocks(all_spans(), **sample) if sample else all_spans()

        symbols = count = largest = 0
        for shard_spans in spans():
            symbols += int(np.diff(shard_spans).sum())
            count += len(shard_spans)
            largest = max(largest, int(shard_spans.max(initial=0)))
        return cls(zip(values, spans(), repeat(None)), symbols, count, largest)


@dataclass(frozen=True)
class Corpus:
    """What a tokenizer type's `train` gets: its training data, and the resources that it may use.

    A type calls either `text()` or, if it has a `count` function, `words()`.
    """

    name: str  # for messages
    alphabet: str
    text: Callable[[], TrainingText]
    words: Callable[[], WordCounts]
    threads: int = 1
    memory: int | None = None  # the bytes that the process may use


def _sample_blocks(batches: Iterable[Array], fraction: float, seed: int) -> Iterator[Array]:
    """Cut each batch's spans into blocks, and keep each block with the probability `fraction`.

    There is one draw a block, in source order, so that the shards' size does not matter.
    """
    draws = np.random.PCG64(seed)  # its raw stream, unlike a Generator's, never changes
    for spans in batches:
        counts = -(-np.diff(spans).ravel() // SAMPLED_BLOCK)
        span = np.repeat(np.arange(len(spans)), counts)
        starts = spans[span, 0] + (np.arange(len(span)) - bounds_of(counts)[span]) * SAMPLED_BLOCK
        blocks = np.column_stack((starts, np.minimum(starts + SAMPLED_BLOCK, spans[span, 1])))
        yield blocks[draws.random_raw(len(blocks)) / 2.0**64 < fraction] if fraction < 1 else spans

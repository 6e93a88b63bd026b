"""The text that a tokenizer learns from, and the threads and memory that training may use."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.bpe.rounds.stream import Text
from seqmill.bpe.train import Pieces
from seqmill.config.keys.tokenizers import SampleKeys
from seqmill.store.records import read_core_spans, sequence_reader
from seqmill.store.word_counts import WordCounts, sum_word_counts

SPAN_BYTES = 64  # for each piece of the one shard that a round is reading
SAMPLED_BLOCK = 10_000  # symbols; `sample` draws blocks, since a record may be a chromosome


@dataclass(frozen=True)
class TrainingText:
    """Training text as batches that can be read only once, with their sizes known beforehand."""

    batches: Iterable[Pieces] | None  # None where it can be trained on only in rounds
    symbols: int  # in all spans
    spans: int
    largest_batch: int  # bytes
    texts: list[Text] | None = None  # the same again, for training in rounds. None with weights.
    bytes_to_read: int = 0  # the most that reading one of those holds

    @classmethod
    def of_words(cls, words: WordCounts) -> "TrainingText":
        """Train on distinct words, each weighted by its count."""
        text = words.text
        # Per word: its bounds, spans and count, and as much again for copies.
        held = text.values.nbytes + 64 * len(text)
        return cls(
            [Pieces(text.values, text.spans, words.counts)], len(text.values), len(text), held
        )

    @classmethod
    def of_sequences(cls, batches: list[Ragged], sample: SampleKeys | None) -> "TrainingText":
        """Train on sequences held in memory, or on a `sample` of them."""

        def text_of(batch: Ragged) -> Text:
            return Text(lambda: batch.spans, lambda start, stop: batch.values[start:stop])

        return cls._of_texts(map(text_of, batches), sample)

    @classmethod
    def of_shards(cls, shards: list[Path], sample: SampleKeys | None) -> "TrainingText":
        """Train on the cores of the shards' records, or on a `sample` of them."""
        texts = (Text(partial(read_core_spans, path), sequence_reader(path)) for path in shards)
        return cls._of_texts(texts, sample)

    @classmethod
    def _of_texts(cls, whole: Iterable[Text], sample: SampleKeys | None) -> "TrainingText":
        texts, symbols, counts, largest, blocks = [], 0, [0], 0, 0
        for text in whole:
            if sample and sample.fraction < 1:
                spans = partial(_sample_blocks, text.spans, blocks, sample.fraction, sample.seed)
                blocks += int(_block_counts(text.spans()).sum())
                texts.append(text._replace(spans=spans))
            else:
                texts.append(text)
            kept_spans = texts[-1].spans()
            symbols += int(np.diff(kept_spans).sum())
            counts.append(len(kept_spans))
            largest = max(largest, int(kept_spans.max(initial=0)))
        return cls(
            map(_read_whole, texts), symbols, sum(counts), largest, texts, SPAN_BYTES * max(counts)
        )


@dataclass(frozen=True)
class Corpus:
    """What a tokenizer type's `train` gets: its training data, and the resources that it may use.

    A type calls either `text(sample)` or, if it has a `count` function, `words()`.
    """

    name: str  # for messages
    alphabet: str
    text: Callable[[SampleKeys | None], TrainingText]
    word_shards: Callable[[], list[Callable[[], WordCounts]]]  # a reader for each
    threads: int
    memory: int  # the bytes that the process may use
    scratch: Path  # a folder for training in rounds, which outlasts a stopped job
    identity: str = ""  # differs whenever the data or the settings do

    def words(self) -> WordCounts:
        """Sum the word counts of all the shards."""
        return sum_word_counts(read() for read in self.word_shards())


def _read_whole(text: Text) -> Pieces:
    spans = text.spans()
    return Pieces(text.read(0, int(spans.max(initial=0))), spans)


def _block_counts(spans: Array) -> Array:
    counts: Array = -(-np.diff(spans).ravel() // SAMPLED_BLOCK)
    return counts


def _sample_blocks(read: Callable[[], Array], earlier: int, fraction: float, seed: int) -> Array:
    """Cut spans into blocks, and keep each block with the probability `fraction`.

    There is one draw per block. The draws for the `earlier` blocks of other shards are skipped,
    so that the sample does not depend on the shard size.
    """
    draws = np.random.PCG64(seed).advance(earlier)  # a raw stream never changes, as Generator's may
    counts = _block_counts(spans := read())
    span = np.repeat(np.arange(len(spans)), counts)
    starts = spans[span, 0] + (np.arange(len(span)) - bounds_of(counts)[span]) * SAMPLED_BLOCK
    blocks = np.column_stack((starts, np.minimum(starts + SAMPLED_BLOCK, spans[span, 1])))
    return blocks[draws.random_raw(len(blocks)) / 2.0**64 < fraction]

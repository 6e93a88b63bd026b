"""The text that a tokenizer learns from, and what it may spend on that."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqmill.arrays import Array, bounds_of
from seqmill.records import read_core_spans, read_sequence
from seqmill.registry import Settings

SAMPLED_BLOCK = 10_000  # symbols; `sample` draws blocks, since a record may be a chromosome

Text = tuple[Array, Array]  # bytes, and the (n, 2) spans of them to learn from


@dataclass(frozen=True)
class Corpus:
    name: str  # for messages
    alphabet: str
    texts: Callable[[], Iterable[Text]]
    symbols: int  # in all spans
    spans: int
    largest_text: int
    threads: int = 1
    memory: int | None = None  # the bytes that the process may use


def shard_corpus(
    name: str, shards: list[Path], settings: Settings, threads: int, memory: int | None
) -> Corpus:
    """The cores of the shards' records. Only one shard is in memory at a time."""

    def spans() -> Iterator[Array]:
        every = map(read_core_spans, shards)
        return _sampled(every, **settings["sample"]) if settings.get("sample") else every

    symbols = count = largest = 0
    for shard_spans in spans():
        symbols += int(np.diff(shard_spans).sum())
        count += len(shard_spans)
        largest = max(largest, int(shard_spans.max(initial=0)))
    return Corpus(
        name,
        settings["alphabet"],
        lambda: zip(map(read_sequence, shards), spans(), strict=True),
        symbols,
        count,
        largest,
        threads,
        memory,
    )


def _sampled(batches: Iterable[Array], fraction: float, seed: int) -> Iterator[Array]:
    """One draw a block, in source order, so that the shards' size does not matter."""
    draws = np.random.PCG64(seed)  # its raw stream, unlike a Generator's, never changes
    for spans in batches:
        counts = -(-np.diff(spans).ravel() // SAMPLED_BLOCK)
        span = np.repeat(np.arange(len(spans)), counts)
        starts = spans[span, 0] + (np.arange(len(span)) - bounds_of(counts)[span]) * SAMPLED_BLOCK
        blocks = np.column_stack((starts, np.minimum(starts + SAMPLED_BLOCK, spans[span, 1])))
        yield blocks[draws.random_raw(len(blocks)) / 2.0**64 < fraction] if fraction < 1 else spans

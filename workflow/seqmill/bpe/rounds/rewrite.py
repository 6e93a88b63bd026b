"""The pass that ends a round: store the stream in its new tokens, and count their pairs."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import numpy as np

from seqmill.base.arrays import Array
from seqmill.bpe.corpus import SEPARATOR
from seqmill.bpe.rounds.counting import BucketCounter
from seqmill.bpe.rounds.status import Status
from seqmill.bpe.rounds.stream import Packed, Stream
from seqmill.bpe.worker_pool import WorkerPool


def rewrite_stream(
    old: Stream,
    new: Stream,
    cut: Callable[[Iterator[Array]], Iterator[Array]],
    convert: Callable[[Array], Array],
    buckets: int,
    pool: WorkerPool,
    status: Status,
) -> BucketCounter:
    """Replace each shard of `old` with that of `new`, and return the counts of `new`'s pairs.

    `cut` divides an old shard into blocks that `convert` can turn into new tokens one by one.
    A shard that `new` already has is only counted. Sets `status.stream_length`.
    """
    counter = BucketCounter(new.ids, buckets, pool.threads)
    is_stored = [new.is_stored(shard) for shard in range(len(new.texts))]
    lengths = []

    def read_blocks() -> Iterator[tuple[int, Array]]:
        for shard in range(len(new.texts)):
            blocks = new.blocks(shard) if is_stored[shard] else cut(old.blocks(shard))
            yield from ((shard, block) for block in status.track(blocks))

    def convert_and_count(item: tuple[int, Array]) -> tuple[int, Array, Packed]:
        shard, tokens = item
        tokens = tokens if is_stored[shard] else convert(tokens)
        counter.add(tokens)
        return shard, tokens, [] if is_stored[shard] else new.pack(tokens)

    def count_between_blocks(results: Iterable[tuple[int, Array, Packed]]) -> Iterator[Packed]:
        last = SEPARATOR
        for _, tokens, packed in results:
            counter.add(np.array([last, tokens[0]], tokens.dtype))
            last = tokens[-1]
            lengths.append(len(tokens))
            yield packed

    status.start("counting pairs")
    for shard, results in groupby(pool.each(convert_and_count, read_blocks()), lambda r: r[0]):
        packed = count_between_blocks(results)
        if is_stored[shard]:
            list(packed)
        else:
            new.store(shard, packed)
        if (old.folder, old.ids) != (new.folder, new.ids):
            old.delete(shard)
    status.stream_length = sum(lengths)
    return counter

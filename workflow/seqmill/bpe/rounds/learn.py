"""Learning merges from a stream: on its islands, or on all of it once it fits in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from seqmill.base.arrays import Array
from seqmill.bpe.corpus import SlotCorpus
from seqmill.bpe.pair_counts import PairCounts, Rank, top_pairs
from seqmill.bpe.rounds.apply import merges_since
from seqmill.bpe.rounds.counting import BucketCounter, PairSearch, best_pairs, may_merge
from seqmill.bpe.rounds.islands import TooManyIslands, between_islands, gather_islands
from seqmill.bpe.rounds.status import MERGING, Status
from seqmill.bpe.rounds.stream import Stream, token_bits
from seqmill.bpe.sizing import RoundSizing, choose_sizing
from seqmill.bpe.train import learn_merges
from seqmill.bpe.vocabulary import MadeTokens, add_token, merges_left
from seqmill.bpe.worker_pool import WorkerPool

HOT_PAIRS_PER_MERGE = 4  # more would not merge before the vocabulary is full
STEEPNESS = 5  # islands grow about as the hot pairs' share to this power
TARGET_FILL = 0.7  # of the islands' memory, which leaves room for a bad forecast


@dataclass
class Learner:
    """Adds merges to `vocabulary`, within the memory that `sizing` allows."""

    vocabulary: MadeTokens
    too_rare: Rank
    sizing: RoundSizing
    pool: WorkerPool
    status: Status
    hot_share: float = 0.4  # of the stream's positions; each round adjusts it for the next

    def learn_in_memory(self, blocks: Iterable[Array]) -> None:
        """Load a whole stream, and learn all the remaining merges."""
        length = self.status.stream_length
        id_type = choose_sizing(length, len(self.vocabulary.lengths)).id_type
        slots, size = np.empty(length, id_type), 0
        for block in self.status.start_reading("loading", blocks):
            slots[size : size + len(block)] = block
            size += len(block)
        self._learn_until(self.too_rare, SlotCorpus(slots[:size], np.empty(0, np.int64)))

    def learn_round(self, stream: Stream, counter: BucketCounter) -> Array | None:
        """Learn at least one merge and return the hot pairs, or None if no pair may merge."""
        wanted = min(HOT_PAIRS_PER_MERGE * merges_left(self.vocabulary), self.sizing.most_hot_pairs)
        reread = partial(self.status.start_reading, "recounting the best pairs", stream)
        search = PairSearch(
            self.vocabulary, self.too_rare, wanted, self.sizing.table_rows, reread, self.pool
        )
        best = best_pairs(counter, search)
        if not may_merge(best.pairs, self.vocabulary).any():
            return None
        return self._learn_on_islands(stream, best)

    def _learn_on_islands(self, stream: Stream, best: PairCounts) -> Array:
        """Make fewer and fewer of the best pairs hot until their islands fit, and train on them."""
        length, order = self.status.stream_length, np.lexsort((best.pairs, -best.counts))
        shares, count = np.cumsum(best.counts[order]) / length, len(order) + 1
        fewest = int(may_merge(best.pairs[order], self.vocabulary).argmax()) + 1
        capacity = self.sizing.island_slots(length)
        id_type = choose_sizing(capacity, len(self.vocabulary.lengths)).id_type
        while True:
            count = min(int(np.searchsorted(shares, self.hot_share, "right")), count - 1)
            if count <= fewest:
                self.hot_share = 1.5 * float(shares[fewest - 1]) + 0.1
                return self._merge_one_pair(stream, best.pairs[order[fewest - 1 : fewest]])
            pairs, _, cutoff = top_pairs(best, count)
            hot, share = np.sort(pairs), float(shares[count - 1])
            blocks = self.status.start_reading("counting islands", _cut_stream(stream, hot))
            try:
                islands = gather_islands(
                    blocks, length, hot, token_bits(stream.ids), capacity, id_type, self.pool
                )
            except TooManyIslands as error:
                self.hot_share = share * max((TARGET_FILL / error.excess) ** (1 / STEEPNESS), 0.6)
                continue
            room = (TARGET_FILL * capacity / len(islands.slots)) ** (1 / STEEPNESS)
            self.hot_share = max(share * min(room, 1.2), self.hot_share * (room > 1))
            self._learn_until(cutoff, islands)
            return hot

    def _merge_one_pair(self, stream: Stream, hot: Array) -> Array:
        """Add the merge of the only hot pair, which needs no islands.

        Its replacements take a pass to count, since `a a a` holds `a a` twice but merges once.
        """
        add_token(self.vocabulary, *divmod(int(hot[0]), 1 << 32), 0)
        merge = merges_since(self.vocabulary, stream.ids)
        blocks = self.status.start_reading("trying one merge", _cut_stream(stream, hot))
        replaced = self.pool.each(lambda tokens: len(tokens) - len(merge(tokens)), blocks)
        self.vocabulary.replaced[stream.ids] = sum(replaced)
        return hot

    def _learn_until(self, cutoff: Rank, corpus: SlotCorpus) -> None:
        self.status.start(MERGING)
        sizing = choose_sizing(len(corpus.slots), len(self.vocabulary.lengths))
        learn_merges(corpus, self.vocabulary, cutoff, sizing, self.pool)


def _cut_stream(stream: Stream, hot: Array) -> Iterator[Array]:
    """Yield the stream in blocks that end between islands."""
    for shard in range(len(stream.texts)):
        yield from between_islands(stream.blocks(shard), hot, stream.block_size)

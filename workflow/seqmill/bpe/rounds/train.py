"""The loop over rounds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.bpe.corpus import SEPARATOR, Corpus
from seqmill.bpe.merge_index import index_merges
from seqmill.bpe.pair_counts import PairCounts, Rank, top_pairs
from seqmill.bpe.rounds.apply import apply_merges
from seqmill.bpe.rounds.checkpoint import CHECKPOINT_FILE, Checkpoint
from seqmill.bpe.rounds.counting import (
    BucketCounter,
    PairSearch,
    best_pairs,
    may_merge,
)
from seqmill.bpe.rounds.guess import IDS, Guess
from seqmill.bpe.rounds.islands import TooManyIslands, between_islands, gather_islands
from seqmill.bpe.rounds.stream import STORED_SHARD, Packed, Stream, Text, token_bits
from seqmill.bpe.sizing import choose_round_sizing, choose_sizing
from seqmill.bpe.train import Goal, Merges, learn_merges
from seqmill.bpe.vocabulary import Vocabulary, add_token, merges_left
from seqmill.bpe.worker_pool import WorkerPool

FIRST_HOT_SHARE = 0.4
MERGING, RESUMING = "merging", "resuming"  # tasks that do not read the stream
HOT_PAIRS_A_MERGE = 4  # more would not merge before the vocabulary is full
# Islands grow about as the hot pairs' share to this power. The aim leaves room for a bad forecast.
STEEPNESS, AIM = 5, 0.7

# Told the round, what it is doing, the merges so far, and the tokens that it has read, of all.
Report = Callable[[int, str, int, int, int], None]


@dataclass(frozen=True)
class Workspace:
    memory: int  # bytes, at least `sizing.least_memory`
    threads: int
    folder: Path  # for scratch files, which are deleted once training has finished.
    identity: str  # differs whenever the texts or the goal do


def train_in_rounds(
    texts: Sequence[Text],
    symbol_of: Array,
    symbols: int,
    goal: Goal,
    workspace: Workspace,
    report: Report,
) -> Merges:
    """Learn the merges that `train.train` would from these texts, of `symbols` bytes in all.

    If an earlier call with this workspace was stopped, go on from its last finished round.
    """
    vocabulary = goal.vocabulary(symbols)
    id_type = np.uint16 if len(vocabulary.lengths) <= 1 << 16 else np.uint32
    first = int(vocabulary.size[0])
    trainer = _Trainer(vocabulary, goal.too_rare, symbols, workspace, report)
    stream = Stream(
        texts, (symbol_of + 1).astype(id_type), first, first, workspace.folder, trainer.block_size
    )
    with trainer.pool:
        trainer.run(stream)
    _remove_scratch_files(workspace.folder)
    return goal.merges(vocabulary)


def _remove_scratch_files(folder: Path) -> None:
    """Delete the stored shards and the checkpoint, and the folder unless it holds anything else."""
    (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    _remove_stored_shards(folder / "guessed")
    _remove_stored_shards(folder)


def _remove_stored_shards(folder: Path) -> None:
    for path in folder.glob("*.tokens"):
        if STORED_SHARD.fullmatch(path.name):
            path.unlink()
    with suppress(OSError):
        folder.rmdir()


class _Trainer:
    def __init__(
        self, vocabulary: Vocabulary, too_rare: Rank, symbols: int, space: Workspace, report: Report
    ) -> None:
        self._vocabulary, self._too_rare, self._space = vocabulary, too_rare, space
        self._sizing = choose_round_sizing(space.memory, len(vocabulary.lengths), space.threads)
        self._report = report
        self._first_merged = self._ids
        self._length = symbols  # of the stream; an estimate until it is first read
        self._round, self._hot_share = 1, FIRST_HOT_SHARE
        self._task, self._done = "", 0
        self.block_size = self._sizing.block_size
        self.pool = WorkerPool(self._sizing.threads, self._tell)

    @property
    def _ids(self) -> int:
        return int(self._vocabulary.size[0])

    def run(self, text: Stream) -> None:
        earlier, hot = self._resume(text) or self._learn_by_guess(text)
        while earlier and merges_left(self._vocabulary):
            stream = replace(text, ids=self._ids)
            cut = partial(between_islands, hot=hot, longest=self.block_size)
            counter = self._update(earlier, stream, cut, self._merger(earlier.ids))
            if self._length <= self._sizing.most_in_memory:
                del counter
                self._learn_the_rest(stream)
                return
            best = best_pairs(counter, self._search(stream))
            if not may_merge(best.pairs, self._vocabulary).any():
                return
            earlier, hot = stream, self._learn_round(stream, best)
            self._save(earlier.ids, hot)

    def _learn_by_guess(self, text: Stream) -> tuple[Stream | None, Array]:
        """Run the first round, and give its stream, or None if the rest then fitted in memory."""
        no_pairs = np.empty(0, np.int64)
        if not merges_left(self._vocabulary):
            return None, no_pairs
        self._start("guessing")
        sample = text.sample(max(self._length // self._sizing.sample_size, self._sizing.least_step))
        guess = Guess(sample, self._vocabulary, self.pool)
        guessed = replace(text, ids=guess.ids, folder=text.folder / "guessed")
        counts = self._update(text, guessed, guess.between_tokens, guess.encode).total()
        counts = counts[: guess.ids**2].reshape(guess.ids, -1)
        self._length = guess.prove(counts, self._vocabulary, self._too_rare)
        if self._length <= self._sizing.most_in_memory:
            self._learn_the_rest(self.pool.each(guess.to_true_tokens, guessed))
            return None, no_pairs
        stream = replace(text, ids=self._ids)
        self._update(guessed, stream, iter, guess.to_true_tokens)
        _remove_stored_shards(guessed.folder)
        self._save(stream.ids, no_pairs)
        return stream, no_pairs

    def _resume(self, text: Stream) -> tuple[Stream, Array] | None:
        """Take up a checkpoint's merges, and give its last round's stream and hot pairs."""
        folder = self._space.folder
        if saved := Checkpoint.read(folder, self._space.identity):
            earlier = replace(text, ids=saved.earlier_ids)
            later = replace(text, ids=text.ids + len(saved.pairs))
            shards = range(len(text.texts))
            if all((later if later.is_stored(n) else earlier).is_intact(n) for n in shards):
                for (left, right), replaced in zip(saved.pairs, saved.replaced, strict=True):
                    add_token(self._vocabulary, left, right, replaced)
                self._round, self._hot_share = saved.rounds + 1, saved.hot_share
                self._start(RESUMING)
                return earlier, np.array(saved.hot, np.int64)
        _remove_scratch_files(folder)
        return None

    def _save(self, earlier_ids: int, hot: Array) -> None:
        made = slice(self._first_merged, self._ids)
        Checkpoint(
            self._space.identity,
            self._round,
            self._vocabulary.halves[made].tolist(),
            self._vocabulary.replaced[made].tolist(),
            earlier_ids,
            hot.tolist(),
            self._hot_share,
        ).write(self._space.folder)
        self._round += 1

    def _update(
        self,
        earlier: Stream,
        stream: Stream,
        cut: Callable[[Iterator[Array]], Iterator[Array]],
        change: Callable[[Array], Array],
    ) -> BucketCounter:
        """Store the shards that `stream` lacks, from those of `earlier`, and count all pairs."""
        is_guess = stream.folder != self._space.folder
        buckets = IDS * IDS if is_guess else self._sizing.buckets(stream.ids)
        counter = BucketCounter(stream.ids, buckets, self.pool.threads)
        stored = [stream.is_stored(shard) for shard in range(len(stream.texts))]
        lengths = []

        def blocks() -> Iterator[tuple[int, Array]]:
            for shard, is_stored in enumerate(stored):
                own = stream.blocks(shard) if is_stored else cut(earlier.blocks(shard))
                yield from ((shard, block) for block in self._followed(own))

        def work(item: tuple[int, Array]) -> tuple[int, Array, Packed]:
            shard, tokens = item
            tokens = tokens if stored[shard] else change(tokens)
            counter.add(tokens)
            return shard, tokens, [] if stored[shard] else stream.pack(tokens)

        def packed(results: Iterable[tuple[int, Array, Packed]]) -> Iterator[Packed]:
            last = SEPARATOR
            for _, tokens, parts in results:
                counter.add(np.array([last, tokens[0]], tokens.dtype))  # the pair between blocks
                last = tokens[-1]
                lengths.append(len(tokens))
                yield parts

        self._start("counting pairs")
        for shard, results in groupby(self.pool.each(work, blocks()), lambda result: result[0]):
            parts = packed(results)
            if stored[shard]:
                list(parts)
            else:
                stream.store(shard, parts)
            if (earlier.folder, earlier.ids) != (stream.folder, stream.ids):
                earlier.delete(shard)
        self._length = sum(lengths)
        return counter

    def _search(self, stream: Stream) -> PairSearch:
        return PairSearch(
            self._vocabulary,
            self._too_rare,
            min(HOT_PAIRS_A_MERGE * merges_left(self._vocabulary), self._sizing.most_hot_pairs),
            self._sizing.table_rows,
            partial(self._read, "recounting the best pairs", stream),
            self.pool,
        )

    def _learn_round(self, stream: Stream, best: PairCounts) -> Array:
        """Learn at least one merge, from as many hot pairs as there is room for. Gives those."""
        order = np.lexsort((best.pairs, -best.counts))
        shares, count = np.cumsum(best.counts[order]) / self._length, len(order) + 1
        fewest = int(may_merge(best.pairs[order], self._vocabulary).argmax()) + 1
        capacity = self._sizing.island_slots(self._length)
        id_type = choose_sizing(capacity, len(self._vocabulary.lengths)).id_type
        while True:
            count = min(int(np.searchsorted(shares, self._hot_share, "right")), count - 1)
            if count <= fewest:
                self._hot_share = 1.5 * float(shares[fewest - 1]) + 0.1
                return self._merge_alone(stream, best.pairs[order[fewest - 1 : fewest]])
            pairs, _, cutoff = top_pairs(best, count)
            hot, share = np.sort(pairs), float(shares[count - 1])
            blocks = self._read("counting islands", self._cut(stream, hot))
            try:
                islands = gather_islands(
                    blocks, self._length, hot, token_bits(stream.ids), capacity, id_type, self.pool
                )
            except TooManyIslands as error:
                self._hot_share = share * max((AIM / error.excess) ** (1 / STEEPNESS), 0.6)
                continue
            room = (AIM * capacity / len(islands.slots)) ** (1 / STEEPNESS)
            self._hot_share = max(share * min(room, 1.2), self._hot_share * (room > 1))
            self._learn(islands, cutoff)
            return hot

    def _merge_alone(self, stream: Stream, hot: Array) -> Array:
        """Make the best merge, which takes no islands. In a run, not every occurrence merges."""
        add_token(self._vocabulary, *divmod(int(hot[0]), 1 << 32), 0)
        merge = self._merger(stream.ids)
        blocks = self._read("trying one merge", self._cut(stream, hot))
        saved = self.pool.each(lambda tokens: len(tokens) - len(merge(tokens)), blocks)
        self._vocabulary.replaced[stream.ids] = sum(saved)
        return hot

    def _learn_the_rest(self, blocks: Iterable[Array]) -> None:
        id_type = choose_sizing(self._length, len(self._vocabulary.lengths)).id_type
        slots, size = np.empty(self._length, id_type), 0
        for block in self._read("loading", blocks):
            slots[size : size + len(block)] = block
            size += len(block)
        self._learn(Corpus(slots[:size], np.empty(0, np.int64)), self._too_rare)

    def _learn(self, corpus: Corpus, cutoff: Rank) -> None:
        self._start(MERGING)
        sizing = choose_sizing(len(corpus.slots), len(self._vocabulary.lengths))
        learn_merges(corpus, self._vocabulary, cutoff, sizing, self.pool)

    def _merger(self, earlier_ids: int) -> Callable[[Array], Array]:
        pairs = self._vocabulary.halves[earlier_ids : self._ids]
        return partial(apply_merges, index_merges(pairs, earlier_ids))

    def _cut(self, stream: Stream, hot: Array) -> Iterator[Array]:
        for shard in range(len(stream.texts)):
            yield from between_islands(stream.blocks(shard), hot, self.block_size)

    def _read(self, task: str, blocks: Iterable[Array]) -> Iterator[Array]:
        self._start(task)
        return self._followed(blocks)

    def _followed(self, blocks: Iterable[Array]) -> Iterator[Array]:
        for block in blocks:
            yield block
            self._done += len(block)
            self._tell()

    def _start(self, task: str) -> None:
        self._task, self._done = task, 0
        self._tell()

    def _tell(self) -> None:
        merges = self._ids - self._first_merged
        self._report(self._round, self._task, merges, min(self._done, self._length), self._length)

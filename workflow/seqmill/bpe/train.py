"""Learn BPE merges, the same ones and in the same order as `tokenizers` does.

The pair with the highest count merges first, and on a tie the one with the smallest ids. Every
adjacent position counts, so `AAAA` holds `AA` three times; replacement goes left to right.

The package's docstring defines the terms, and follows one merge through the arrays.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from seqmill.base.arrays import Array
from seqmill.bpe.corpus import SEPARATOR, SlotCorpus, append_pieces, compact
from seqmill.bpe.earlier import EarlierMerges
from seqmill.bpe.epoch import run_epoch
from seqmill.bpe.pair_counts import PairCounts, Rank, count_pairs, make_table, read_table, top_pairs
from seqmill.bpe.position_lists import build_lists
from seqmill.bpe.replace import RUNNING, SharedState, make_shared_state, run_tasks
from seqmill.bpe.sizing import Sizing, choose_sizing
from seqmill.bpe.vocabulary import MadeTokens, make_vocabulary, merges_left
from seqmill.bpe.worker_pool import WorkerPool


@dataclass(frozen=True)
class Pieces:
    """One batch of training input: a text, and the spans of it that are pieces."""

    text: Array  # uint8 or uint32
    spans: Array  # (n, 2) int64: start and end in the text. They may be empty, and leave gaps.
    weights: Array | None = None  # int64, one a span. All batches have weights or none has.


@dataclass(frozen=True)
class Merges:
    """The result of training, in the order in which the merges were learned."""

    pairs: Array  # (m, 2) int64. The alphabet comes first; merge i makes id alphabet_size + i.
    replaced: Array  # (m,) int64: the weighted number of replacements that each merge made


@dataclass(frozen=True)
class Goal:
    """What to learn: up to `max_merges` merges, while some pair occurs `min_frequency` times.

    No merge makes a token of more than `max_token_length` symbols, or one that `forbidden` spells
    in alphabet ids. The first merges are the `earlier` ones, which count towards `max_merges`.
    """

    alphabet_size: int
    max_merges: int
    min_frequency: int = 1
    max_token_length: int | None = None
    forbidden: Sequence[Sequence[int]] = ()
    earlier: Array = field(default_factory=lambda: np.empty((0, 2), np.int64))

    @property
    def too_rare(self) -> Rank:
        """The first rank at which a pair occurs fewer than `min_frequency` times."""
        return 1 - max(int(self.min_frequency), 1), 0

    def most_merges(self, symbols: int) -> int:
        """The most merges that a corpus of this many symbols can end with."""
        return max(0, min(self.max_merges, len(self.earlier) + symbols))

    def vocabulary(self, symbols: int) -> MadeTokens:
        """The vocabulary to start from, for a corpus of at most this many symbols."""
        first_merged, longest = 1 + self.alphabet_size, self.max_token_length
        ids = first_merged + self.most_merges(symbols)
        max_length = symbols if longest is None else min(longest, symbols)
        return make_vocabulary(first_merged, ids, max_length, self.forbidden)

    def merges(self, vocabulary: MadeTokens) -> Merges:
        """The merges of a trained vocabulary, in the caller's ids."""
        merged = slice(1 + self.alphabet_size, vocabulary.size[0])
        return Merges(vocabulary.halves[merged] - 1, vocabulary.replaced[merged])


def train(
    batches: Iterable[Pieces],
    symbol_of: Array,
    goal: Goal,
    *,
    symbols: int,
    pieces: int,
    threads: int = 1,
    progress: Callable[[int], None] | None = None,
) -> Merges:
    """Learn merges with the whole corpus in memory.

    `symbol_of` gives each value of the text its alphabet id, or -1 for a barrier, which splits a
    piece. `symbols` and `pieces` are upper bounds on the spans' total length and number.
    `progress` is told the number of merges so far, about twice a second or more. The result
    depends neither on `threads` nor on how the batches are cut.
    """
    if symbol_of.min(initial=0) < -1 or symbol_of.max(initial=-1) >= goal.alphabet_size:
        raise ValueError("symbol_of holds an id outside the alphabet")
    vocabulary = goal.vocabulary(symbols)
    first_merged = vocabulary.next_id
    sizing = choose_sizing(symbols + pieces + 1, len(vocabulary.lengths))

    def report() -> None:
        if progress:
            progress(vocabulary.next_id - first_merged)

    corpus = _load_corpus(batches, symbol_of, symbols + pieces + 1, sizing, report)
    if len(goal.earlier):
        earlier = EarlierMerges(vocabulary, goal.earlier)
        corpus = earlier.apply(corpus)
        earlier.note_replacements()
    with WorkerPool(max(1, min(threads, sizing.max_threads)), report) as pool:
        learn_merges(corpus, vocabulary, goal.too_rare, sizing, pool)
    return goal.merges(vocabulary)


def _load_corpus(
    batches: Iterable[Pieces],
    symbol_of: Array,
    slots: int,
    sizing: Sizing,
    report: Callable[[], None],
) -> SlotCorpus:
    """Read all the batches into a compact corpus of at most `slots` slots."""
    # Pages that are never written take no memory, so loose bounds cost nothing.
    corpus = SlotCorpus(np.empty(slots, sizing.id_type), np.empty(0, np.int64))
    corpus.slots[0] = SEPARATOR
    length = 1
    weighted = None
    for batch in batches:
        if weighted is None:
            weighted = batch.weights is not None
            corpus = SlotCorpus(corpus.slots, np.empty(slots * weighted, np.int64))
        if weighted != (batch.weights is not None):
            raise ValueError("either all batches have weights or none has")
        length = append_pieces(corpus, length, batch.text, batch.spans, batch.weights, symbol_of)
        del batch  # before the next is read
        report()
    return corpus.part(0, length)


def learn_merges(
    corpus: SlotCorpus, vocabulary: MadeTokens, cutoff: Rank, sizing: Sizing, pool: WorkerPool
) -> None:
    """Count pairs and run epochs until `vocabulary` is full or no pair ranks before `cutoff`."""
    shared = make_shared_state(pool.threads, len(vocabulary.lengths), sizing.min_task_size)
    # A forbidden pair is only recognised when it is the best, and must not displace the others.
    max_pairs = sizing.max_counted_pairs + len(vocabulary.forbidden)

    # This repeats only if the counted pairs run out while rarer ones were left uncounted.
    while merges_left(vocabulary):
        lengths = vocabulary.lengths[: vocabulary.size[0]]
        counted = count_pairs(
            corpus, lengths, vocabulary.max_length, cutoff, max_pairs, sizing.max_table_rows, pool
        )
        positions = np.empty(sizing.list_capacity, sizing.position_type)
        while len(counted.pairs) and merges_left(vocabulary):
            counted = top_pairs(
                _train_one_epoch(corpus, vocabulary, counted, positions, shared, sizing, pool),
                max_pairs,
            )
            corpus = compact(corpus, pool)
        if counted.cutoff == cutoff:
            return
        del positions  # counting needs its memory


def _train_one_epoch(
    corpus: SlotCorpus,
    vocabulary: MadeTokens,
    counted: PairCounts,
    positions: Array,
    shared: SharedState,
    sizing: Sizing,
    pool: WorkerPool,
) -> PairCounts:
    """Build position lists for a compact corpus, merge along them, and return the new counts."""
    ids, length = len(vocabulary.lengths), len(corpus.slots)
    candidates = top_pairs(counted, 2 * merges_left(vocabulary))
    # The rest of the space is for the lists of new tokens.
    budget = min(int(length * sizing.listed_fraction), len(positions) * 7 // 8)
    chosen, lists = build_lists(corpus.slots, candidates, positions, budget, sizing.buckets, pool)

    table = make_table([counted], free_rows=sizing.max_counted_pairs // 2 + 2 * ids)
    free_rows = len(table) // 2 - len(counted.pairs)
    max_misses = int(length * sizing.max_misses_per_slot)
    arguments = (
        corpus,
        vocabulary,
        table,
        free_rows,
        counted.cutoff,
        chosen,
        lists,
        shared,
        max_misses,
    )

    # One thread runs the merge loop, and the others take tasks from it until RUNNING is cleared.
    shared.atomics[RUNNING] = True
    worker_job = partial(run_tasks, corpus, positions, shared, RUNNING)
    workers = [pool.submit(worker_job) for _ in range(pool.threads - 1)]
    try:
        pool.run([partial(run_epoch, *arguments)])
    finally:
        shared.atomics[RUNNING] = False
    for worker in workers:
        worker.result()
    return read_table(table, counted.cutoff)

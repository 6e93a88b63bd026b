"""Training BPE in the way that the job's memory allows: at once, or in rounds."""

import math
from collections.abc import Iterator

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.base.ledger import remove_written
from seqmill.base.progress import LOG, Progress
from seqmill.bpe.rounds.status import MERGING, RESUMING
from seqmill.bpe.rounds.train import Workspace, train_in_rounds
from seqmill.bpe.sizing import least_memory, memory_needed
from seqmill.bpe.train import Goal, Merges, Pieces, train
from seqmill.tokenizers.training.corpus import Corpus, TrainingText
from seqmill.tokenizers.training.word_text import Words

INTERPRETER_BYTES = 250 << 20  # Python with numba and the kernels loaded
FEWEST_GUESSED = 30_000_000  # symbols; from here on the first round saves time, even in memory


def train_within_memory(
    corpus: Corpus, text: TrainingText | Words, symbol_of: Array, goal: Goal
) -> tuple[Merges, int]:
    """Train BPE. Return the merges, and the weighted number of symbols that they came from."""
    if isinstance(text, TrainingText):
        return _train(corpus, text, symbol_of, goal)
    memory, letters = corpus.memory - INTERPRETER_BYTES, goal.alphabet_size
    if distinct := text.distinct(memory, letters + goal.max_merges):
        return _train(corpus, distinct, symbol_of, goal)
    every, symbols = text.occurrences(symbol_of, barrier=letters)
    return _train(corpus, every, np.append(np.arange(letters), -1), goal)[0], symbols


def _train(corpus: Corpus, text: TrainingText, symbol_of: Array, goal: Goal) -> tuple[Merges, int]:
    if not text.symbols:
        raise SeqmillError(f"{corpus.name}: there is nothing to train on.")
    vocabulary = goal.alphabet_size + goal.most_merges(text.symbols)
    at_once = INTERPRETER_BYTES + text.largest_batch
    at_once += memory_needed(text.symbols, text.spans, vocabulary, weighted=text.texts is None)
    besides = INTERPRETER_BYTES + text.bytes_to_read
    floor = besides + least_memory(text.symbols, vocabulary) if text.texts else at_once
    least = floor if text.batches is None else min(at_once, floor)
    if corpus.memory < least:
        raise _too_little_memory(corpus, text, least)
    fits = at_once <= corpus.memory and text.batches is not None
    if not text.texts or (fits and (text.symbols < FEWEST_GUESSED or corpus.memory < floor)):
        remove_written(corpus.scratch)
        return _train_at_once(text, symbol_of, goal, corpus.threads)

    if not fits:
        LOG.info(f"training in rounds, within {corpus.memory / 1e6:,.0f} MB")
    workspace = Workspace(corpus.memory - besides, corpus.threads, corpus.scratch, corpus.identity)
    report = _RoundProgress(goal.max_merges, names_rounds=not fits)
    merges = train_in_rounds(text.texts, symbol_of, text.symbols, goal, workspace, report)
    return merges, text.symbols


def _train_at_once(
    text: TrainingText, symbol_of: Array, goal: Goal, threads: int
) -> tuple[Merges, int]:
    read, totals = Progress("symbols read", text.symbols), []

    def batches() -> Iterator[Pieces]:
        for batch in text.batches or ():
            lengths = np.diff(batch.spans).ravel()
            totals.append(int(lengths.sum() if batch.weights is None else lengths @ batch.weights))
            yield batch
            del batch  # before the next shard is read
            read.advance(int(lengths.sum()))

    merges = train(
        batches(),
        symbol_of,
        goal,
        symbols=text.symbols,
        pieces=text.spans,
        threads=threads,
        progress=Progress("merges done", goal.max_merges).update,
    )
    return merges, sum(totals)


class _RoundProgress:
    """Logs the progress of each round's current task and, with `names_rounds`, each new round."""

    def __init__(self, wanted: int, names_rounds: bool) -> None:
        self._wanted, self._names_rounds = wanted, names_rounds
        self._round, self._task = 0, ""
        self._progress = Progress("", 0)

    def __call__(self, number: int, task: str, merges: int, read: int, length: int) -> None:
        so_far = f"round {number}, with {merges:,} of {self._wanted:,} merges: {task}"
        if number != self._round and (self._names_rounds or task == RESUMING):
            LOG.info(so_far)
        if (number, task) != (self._round, self._task):
            self._round, self._task = number, task
            total = ("merges done", self._wanted) if task == MERGING else ("tokens", length)
            self._progress = Progress(*total)
        if task == MERGING:
            self._progress.update(merges, f"round {number}: ")
        else:
            self._progress.update(read, f"{so_far}, ")


def _too_little_memory(corpus: Corpus, text: TrainingText, needed: int) -> SeqmillError:
    return SeqmillError(
        f"{corpus.name}: training on {text.symbols:,} symbols needs about "
        f"{math.ceil(needed / 1e6):,} MB of memory, and this job may use "
        f"{corpus.memory / 1e6:,.0f} MB. Give it more, with `--set-resources "
        f"train:mem_mb={math.ceil(needed / 1e6)}` and, where a profile sets a ceiling, "
        "`--resources mem_mb=...`. A smaller `vocab_size` or corpus needs less."
    )

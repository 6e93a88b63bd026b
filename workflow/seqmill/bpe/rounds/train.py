"""The loop over rounds: `learn` finds merges, `checkpoint` saves them, `rewrite` applies them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.bpe.earlier import EarlierMerges
from seqmill.bpe.rounds import checkpoint
from seqmill.bpe.rounds.apply import merges_since
from seqmill.bpe.rounds.guess import MAX_IDS, Guess
from seqmill.bpe.rounds.islands import between_islands
from seqmill.bpe.rounds.learn import Learner
from seqmill.bpe.rounds.rewrite import rewrite_stream
from seqmill.bpe.rounds.status import Report, Status
from seqmill.bpe.rounds.stream import Stream, Text, remove_stored_shards
from seqmill.bpe.sizing import choose_round_sizing
from seqmill.bpe.train import Goal, Merges
from seqmill.bpe.vocabulary import merges_left
from seqmill.bpe.worker_pool import WorkerPool

GUESSED_FOLDER = "guessed"  # within the workspace's, for the stream in guessed tokens


@dataclass(frozen=True)
class Workspace:
    """The memory, threads and scratch folder that one training may use."""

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
    sizing = choose_round_sizing(workspace.memory, len(vocabulary.lengths), workspace.threads)
    id_of = (symbol_of + 1).astype(np.uint16 if len(vocabulary.lengths) <= 1 << 16 else np.uint32)
    first_merged = vocabulary.next_id
    letters = Stream(texts, id_of, first_merged, first_merged, workspace.folder, sizing.block_size)
    status = Status(report, vocabulary, first_merged, symbols)
    with WorkerPool(sizing.threads, status.report) as pool:
        learner = Learner(vocabulary, goal.too_rare, sizing, pool, status)
        if resumed := checkpoint.resume(learner, letters, workspace.identity):
            _later_rounds(learner, *resumed, workspace.identity)
        else:
            _remove_scratch_files(workspace.folder)
            first = partial(_apply_earlier, goal.earlier) if len(goal.earlier) else _first_round
            if merges_left(vocabulary) and (stream := first(learner, letters)):
                no_pairs = np.empty(0, np.int64)
                checkpoint.end_round(learner, stream, no_pairs, workspace.identity)
                _later_rounds(learner, stream, no_pairs, workspace.identity)
    _remove_scratch_files(workspace.folder)
    return goal.merges(vocabulary)


def _first_round(learner: Learner, letters: Stream) -> Stream | None:
    """Guess and prove the first merges, and return the stream with them applied.

    If that stream fits in memory, finish training and return None.
    """
    sizing, pool, status = learner.sizing, learner.pool, learner.status
    if letters.ids >= MAX_IDS:  # as with bytes, which leave no id for a guess
        return letters
    status.start("guessing")
    sample = letters.sample(max(status.stream_length // sizing.sample_size, sizing.least_step))
    guess = Guess(sample, learner.vocabulary, pool)
    guessed = replace(letters, ids=guess.ids, folder=letters.folder / GUESSED_FOLDER)
    counts = rewrite_stream(
        letters, guessed, guess.between_tokens, guess.encode, MAX_IDS**2, pool, status
    ).total()
    counts = counts[: guess.ids**2].reshape(guess.ids, -1)
    status.stream_length = guess.prove(counts, learner.vocabulary, learner.too_rare)
    if status.stream_length <= sizing.most_in_memory:
        learner.learn_in_memory(pool.each(guess.to_true_tokens, guessed))
        return None
    stream = replace(letters, ids=learner.vocabulary.next_id)
    buckets = sizing.buckets(stream.ids)
    rewrite_stream(guessed, stream, iter, guess.to_true_tokens, buckets, pool, status)
    remove_stored_shards(guessed.folder)
    return stream


def _apply_earlier(pairs: Array, learner: Learner, letters: Stream) -> Stream:
    """Return the stream with the merges applied that training goes on from."""
    earlier = EarlierMerges(learner.vocabulary, pairs)
    stream = replace(letters, ids=learner.vocabulary.next_id)
    buckets, cut = learner.sizing.buckets(stream.ids), earlier.apply_to_blocks
    rewrite_stream(letters, stream, cut, np.asarray, buckets, learner.pool, learner.status)
    earlier.note_replacements()
    return stream


def _later_rounds(learner: Learner, old: Stream, hot: Array, identity: str) -> None:
    """Run rounds until training ends. The last round learned from `old`, with the pairs `hot`."""
    vocabulary, sizing, status = learner.vocabulary, learner.sizing, learner.status
    while merges_left(vocabulary):
        stream = replace(old, ids=vocabulary.next_id)
        cut = partial(between_islands, hot=hot, longest=sizing.block_size)
        buckets = sizing.buckets(stream.ids)
        counter = rewrite_stream(
            old, stream, cut, merges_since(vocabulary, old.ids), buckets, learner.pool, status
        )
        if status.stream_length <= sizing.most_in_memory:
            del counter  # the corpus needs its memory
            learner.learn_in_memory(stream)
            return
        if (next_hot := learner.learn_round(stream, counter)) is None:
            return
        old, hot = stream, next_hot
        checkpoint.end_round(learner, stream, hot, identity)


def _remove_scratch_files(folder: Path) -> None:
    """Delete the stored shards and the checkpoint, and the folder unless it holds anything else."""
    (folder / checkpoint.CHECKPOINT_FILE).unlink(missing_ok=True)
    remove_stored_shards(folder / GUESSED_FOLDER)
    remove_stored_shards(folder)

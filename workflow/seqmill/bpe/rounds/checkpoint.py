"""Saving what training has learned after each round, so that a job that was stopped can go on."""

import json
from dataclasses import asdict, dataclass, replace

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path, read_stored
from seqmill.bpe.rounds.learn import Learner
from seqmill.bpe.rounds.status import RESUMING
from seqmill.bpe.rounds.stream import Stream
from seqmill.bpe.vocabulary import add_token

VERSION = 1
CHECKPOINT_FILE = "checkpoint.json"


@dataclass(frozen=True)
class Checkpoint:
    """The merges so far. Those of the last round may be applied to only some shards, or none."""

    identity: str  # of the corpus and the settings
    rounds: int
    pairs: list[list[int]]
    replaced: list[int]
    earlier_ids: int  # the vocabulary's size before the last round
    hot: list[int]  # that round's hot pairs, sorted
    hot_share: float  # of the stream's positions, for the next round to try


def end_round(learner: Learner, stream: Stream, hot: Array, identity: str) -> None:
    """Write the checkpoint of the round that learned from `stream`, and count that round."""
    vocabulary, merged = learner.vocabulary, slice(stream.first_merged, learner.vocabulary.next_id)
    pairs, replaced = vocabulary.halves[merged].tolist(), vocabulary.replaced[merged].tolist()
    saved = Checkpoint(
        identity, learner.status.round, pairs, replaced, stream.ids, hot.tolist(), learner.hot_share
    )
    with atomic_path(stream.folder / CHECKPOINT_FILE, is_result=False) as path:
        path.write_text(json.dumps({"format_version": VERSION, **asdict(saved)}))
    learner.status.round += 1


def resume(learner: Learner, letters: Stream, identity: str) -> tuple[Stream, Array] | None:
    """Restore `learner` from the checkpoint, and return its last round's stream and hot pairs.

    Returns None if there is no checkpoint of this very training, or a shard is damaged.
    """
    try:
        stored = read_stored(letters.folder / CHECKPOINT_FILE, VERSION, "identity")
    except (FileNotFoundError, SeqmillError):
        return None
    if stored["identity"] != identity:
        return None
    del stored["format_version"]
    saved = Checkpoint(**stored)
    old = replace(letters, ids=saved.earlier_ids)
    new = replace(letters, ids=letters.ids + len(saved.pairs))
    if not all((new if new.is_stored(n) else old).is_intact(n) for n in range(len(letters.texts))):
        return None
    for (left, right), replaced in zip(saved.pairs, saved.replaced, strict=True):
        add_token(learner.vocabulary, left, right, replaced)
    learner.status.round, learner.hot_share = saved.rounds + 1, saved.hot_share
    learner.status.start(RESUMING)
    return old, np.array(saved.hot, np.int64)

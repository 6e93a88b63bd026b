"""What the BPE types share: converting between string tokens and the BPE engine's ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, warn
from seqmill.bpe.encode import Encoder
from seqmill.bpe.train import Goal
from seqmill.config.keys.tokenizers import MergingKeys
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Merge
from seqmill.tokenizers.training.corpus import Corpus, TrainingText
from seqmill.tokenizers.training.within_memory import train_within_memory
from seqmill.tokenizers.training.word_text import Words

RECORD_FILE = "training.json"


def learn(
    keys: MergingKeys,
    corpus: Corpus,
    text: TrainingText | Words,
    *,
    specials: Sequence[str],
    alphabet: Sequence[str],
    symbol_of: Array,
) -> tuple[list[Merge], dict[str, Any]]:
    """Train BPE on `text`. Return the merges, and `training.json` for `extra_files`.

    That file records how many tokens each merge saved. `symbol_of` maps each value of the text to
    its index in `alphabet`, or to -1 if no merge may include it.
    """
    fixed = len(specials) + len(alphabet)
    wanted = keys.merges_wanted(fixed)
    if wanted < 0:
        raise SeqmillError(
            f"{corpus.name}: `vocab_size` is {keys.vocab_size}, but the special tokens "
            f"and the alphabet alone take {fixed}."
        )
    ids = {symbol: number for number, symbol in enumerate(alphabet)}
    forbidden = [[ids[c] for c in token] for token in specials if set(token) <= set(ids)]
    goal = Goal(len(alphabet), wanted, keys.min_frequency, keys.max_token_length, forbidden)
    pairs, record = learn_goal(goal, corpus, text, alphabet, symbol_of)
    warn_if_short(keys, corpus, len(pairs), wanted, fixed)
    return pairs, {RECORD_FILE: record}


def learn_goal(
    goal: Goal,
    corpus: Corpus,
    text: TrainingText | Words,
    alphabet: Sequence[str],
    symbol_of: Array,
) -> tuple[list[Merge], dict[str, Any]]:
    """Run the engine. Return its merges as strings, and the content of `training.json`."""
    merges, symbols = train_within_memory(corpus, text, symbol_of, goal)
    tokens, pairs = list(alphabet), []
    for left, right in merges.pairs.tolist():
        pairs.append((tokens[left], tokens[right]))
        tokens.append(tokens[left] + tokens[right])
    return pairs, {"symbols": symbols, "replaced": merges.replaced.tolist()}


def warn_if_short(keys: MergingKeys, corpus: Corpus, learned: int, wanted: int, fixed: int) -> None:
    if learned < wanted:
        warn(
            f"{corpus.name} stopped at {learned:,} of {wanted:,} merges, with a vocabulary of "
            f"{fixed + learned:,}: no allowed pair is left that occurs `min_frequency` "
            f"({keys.min_frequency}) times or more."
        )


def encoder(model: Model, symbol_of: Array, with_specials: bool = False) -> Encoder:
    """Build the engine's encoder for a tokenizer whose merges `learn` made.

    `symbol_of` maps each value of a text to its index in the alphabet or, `with_specials`, to its
    id in the whole vocabulary.
    """
    vocabulary, merges = model.spec["model"]["vocab"], model.spec["model"]["merges"]
    first_id = 0 if with_specials else len(model.specials)
    pairs = np.array([vocabulary[token] for pair in merges for token in pair], np.int64)
    return Encoder(
        pairs.reshape(-1, 2) - first_id,
        symbol_of,
        alphabet_size=len(vocabulary) - first_id - len(merges),
        first_id=first_id,
    )

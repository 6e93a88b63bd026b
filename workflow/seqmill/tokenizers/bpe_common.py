"""What the BPE types share: calling the engine, which works on ids, with tokens as strings."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, warn
from seqmill.base.progress import Progress
from seqmill.bpe import train as engine
from seqmill.bpe.encode import Encoder
from seqmill.bpe.sizing import memory_needed
from seqmill.bpe.train import Pieces
from seqmill.config.registry import Settings
from seqmill.tokenizers.corpus import Corpus, TrainingText
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Merge

INTERPRETER_BYTES = 250 << 20  # Python with numba and the kernels loaded


def learn(
    settings: Settings,
    corpus: Corpus,
    text: TrainingText,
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
    wanted = (
        settings["num_merges"] if settings["vocab_size"] is None else settings["vocab_size"] - fixed
    )
    if wanted < 0:
        raise SeqmillError(
            f"{corpus.name}: `vocab_size` is {settings['vocab_size']}, but the special tokens "
            f"and the alphabet alone take {fixed}."
        )
    if not text.symbols:
        raise SeqmillError(f"{corpus.name}: there is nothing to train on.")
    _require_memory(corpus, text, len(alphabet) + min(wanted, text.symbols))

    ids = {symbol: number for number, symbol in enumerate(alphabet)}
    read = Progress("symbols read", text.symbols)
    totals: list[int] = []
    merges = engine.train(
        _pieces_with_progress(text, read, totals),
        symbol_of,
        alphabet_size=len(alphabet),
        symbols=text.symbols,
        pieces=text.spans,
        max_merges=wanted,
        min_frequency=settings["min_frequency"],
        max_token_length=settings["max_token_length"],
        forbidden=[[ids[c] for c in token] for token in specials if set(token) <= set(ids)],
        threads=corpus.threads,
        progress=Progress("merges done", wanted).update,
    )

    tokens = list(alphabet)
    pairs = []
    for left, right in merges.pairs.tolist():
        pairs.append((tokens[left], tokens[right]))
        tokens.append(tokens[left] + tokens[right])
    if len(pairs) < wanted:
        warn(
            f"{corpus.name} stopped at {len(pairs):,} of {wanted:,} merges, with a vocabulary of "
            f"{fixed + len(pairs):,}: no allowed pair is left that occurs `min_frequency` "
            f"({settings['min_frequency']}) times or more."
        )
    record = {"symbols": sum(totals), "replaced": merges.replaced.tolist()}
    return pairs, {"training.json": record}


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


def _pieces_with_progress(
    text: TrainingText, read: Progress, totals: list[int]
) -> Iterator[Pieces]:
    """Yield the text's batches for the engine, and append each one's weighted size to `totals`."""
    for values, spans, weights in text.batches:
        lengths = np.diff(spans).ravel()
        totals.append(int(lengths.sum() if weights is None else lengths @ weights))
        yield Pieces(values, spans, weights)
        del values  # before the next shard is read
        read.advance(int(lengths.sum()))


def _require_memory(corpus: Corpus, text: TrainingText, vocabulary: int) -> None:
    """Raise, with a list of remedies, if training would need more memory than the job may use."""

    def needed(share: float) -> int:
        symbols, spans = math.ceil(text.symbols * share), math.ceil(text.spans * share)
        training = memory_needed(symbols, spans, vocabulary, text.weighted)
        return INTERPRETER_BYTES + text.largest_batch + training

    if corpus.memory is None or needed(1) <= corpus.memory:
        return
    remedies = [
        f"give the job more, with `--set-resources train:mem_mb={math.ceil(needed(1) / 1e6)}` and, "
        "where a profile sets a ceiling, `--resources mem_mb=...`",
        "leave records out with `exclude`, or lower `vocab_size`",
    ]
    shares = (percent / 100 for percent in range(99, 0, -1))
    # A sample's size varies a little around its fraction.
    fitting = next((s for s in shares if needed(s * 1.05) <= corpus.memory), None)
    if not text.weighted:
        remedies.append(
            f"train on a seeded sample, with `sample: {{fraction: {fitting or 0.01}, seed: 0}}` "
            "on the tokenizer" + ("" if fitting else ", once the job has enough to start")
        )
    raise SeqmillError(
        f"{corpus.name}: training on {text.symbols:,} symbols needs about "
        f"{needed(1) / 1e6:,.0f} MB of memory, and this job may use {corpus.memory / 1e6:,.0f} MB. "
        "You can:" + "".join(f"\n  - {remedy}" for remedy in remedies)
    )

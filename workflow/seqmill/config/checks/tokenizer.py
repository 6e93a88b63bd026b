"""Checking a tokenizer against the datasets that it learns from and encodes."""

import json
from collections.abc import Iterator
from pathlib import Path

from seqmill.base.errors import comma_list, did_you_mean
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.section import ANY_ALPHABET, LETTERED
from seqmill.config.keys.split import TRAIN
from seqmill.config.keys.tokenizers import GrowingKeys, PretrainedKeys, TokenizerKeys, TrainedKeys
from seqmill.config.model import Config


def check_tokenizer(name: str, config: Config) -> Iterator[str]:
    """Yield a message for each problem in a tokenizer's entry, and complete the entry in place."""
    tokenizer = config.tokenizers[name]
    tokenizer.alphabet = tokenizer.alphabets[0] if len(tokenizer.alphabets) == 1 else None
    if isinstance(tokenizer, GrowingKeys) and tokenizer.from_:
        yield from _check_from(name, tokenizer, config)
    elif isinstance(tokenizer, TrainedKeys):
        yield from _check_train_on(tokenizer, config)
    yield from tokenizer.problems()
    if isinstance(tokenizer, PretrainedKeys) and tokenizer.path:
        path = Path(tokenizer.path).expanduser().resolve()
        for other in config.tokenizers:
            if path.is_relative_to(Path(config.outdir, "tokenizers", other).resolve()):
                yield f"`path` is where this run writes '{other}'. Use that tokenizer, or a copy."


def check_its_datasets(name: str, config: Config) -> Iterator[str]:
    """Yield a message if a tokenizer's datasets read letters in different ways.

    A saved tokenizer reads raw text in only one way, so that `Tokenizer.tokenize` reproduces the
    rows. A pretrained one gets that way here, from its outputs' datasets.
    """
    tokenizer = config.tokenizers[name]
    users = (output for output in config.outputs.values() if output.tokenizer == name)
    names = [*tokenizer.train_on, *(dataset for user in users for dataset in user.datasets)]
    read = {n: config.datasets[n] for n in names if n in config.datasets}
    keeps = {n: d.rare_residues == "keep" for n, d in read.items() if d.alphabet == "protein"}
    if tokenizer.alphabets == ANY_ALPHABET and len(set(keeps.values())) > 1:
        yield (
            f"it cannot read U, O, B and Z both as they are, as the dataset "
            f"'{max(keeps, key=keeps.__getitem__)}' does, and as X, as "
            f"'{min(keeps, key=keeps.__getitem__)}' does. Give each a tokenizer of its own, or "
            "give both `rare_residues: keep`."
        )
    if not isinstance(tokenizer, PretrainedKeys):
        return
    alphabets = sorted({dataset.alphabet for dataset in read.values()})
    if len(alphabets) == 1:
        tokenizer.alphabet, tokenizer.keeps_rare_residues = alphabets[0], any(keeps.values())
    elif set(alphabets).intersection(LETTERED):
        keys = filter(tokenizer.states, ("type", "path", "model", "revision"))
        entry = json.dumps({key: getattr(tokenizer, key) for key in keys}, ensure_ascii=False)
        yield (
            f"its datasets are {' and '.join(alphabets)}, and it can read letters in only one of "
            f"these ways. Give each alphabet a tokenizer of its own, as `{name}_{alphabets[0]}: "
            f"{entry}`."
        )


def _check_from(name: str, tokenizer: GrowingKeys, config: Config) -> Iterator[str]:
    """Check `from`, and `train_on` unless the tokenizer only keeps some of another's merges."""
    chain, named = [name], config.names_under("tokenizers")
    while (keys := config.tokenizers.get(chain[-1])) and keys.base and keys.base not in chain:
        chain.append(keys.base)
    base = config.tokenizers.get(str(tokenizer.from_))
    if keys and keys.base:
        yield f"`from` leads in a circle: {', '.join([*chain, keys.base])}."
        return
    if tokenizer.from_ not in named:
        yield (
            f"`from` names the unknown tokenizer '{tokenizer.from_}'. A model's needs an entry of "
            f"its own, with `type: pretrained`. {did_you_mean(str(tokenizer.from_), named)}"
        )
    elif base and base.type not in (tokenizer.type, "pretrained"):
        yield f"`from` must be of the type {tokenizer.type} or pretrained, and is {base.type}."
    elif isinstance(base, GrowingKeys) and tokenizer.states("vocab_size"):
        size = 0 if base.states("num_merges") else base.vocab_size or 0
        if (tokenizer.vocab_size or 0) <= size and not tokenizer.train_on:
            list(check_tokenizer(str(tokenizer.from_), config))  # for its alphabet
            tokenizer.learns, tokenizer.alphabet = False, base.alphabet
            return
    yield from _check_train_on(tokenizer, config)


def _check_train_on(tokenizer: TrainedKeys, config: Config) -> Iterator[str]:
    """Check `train_on`, or default it to the one suitable dataset, and set the `alphabet`."""
    suits, named = tokenizer.alphabets, config.names_under("datasets")
    if not tokenizer.train_on:
        suitable = [name for name, dataset in config.datasets.items() if dataset.alphabet in suits]
        if len(suitable) == 1:
            tokenizer.train_on = suitable
        elif suitable:
            yield f"`train_on` must say which datasets to learn from: {comma_list(suitable)}."
        elif len(config.datasets) == len(named):
            yield f"the type {tokenizer.type} is for {' or '.join(suits)}, and no dataset is."
    alphabets = set[str]()
    tokenizer.train_on = list(dict.fromkeys(tokenizer.train_on))
    for name in tokenizer.train_on:
        dataset = config.datasets.get(name)
        if name not in named:
            yield f"`train_on` names the unknown dataset '{name}'. {did_you_mean(name, named)}"
        elif dataset and dataset.alphabet not in suits:
            yield alphabet_mismatch_message(tokenizer, suits, name, dataset)
        elif dataset:
            alphabets.add(dataset.alphabet)
            if TRAIN not in dataset.sources and not tokenizer.every_split:
                yield f"it learns from the split '{TRAIN}', which the dataset '{name}' lacks."
    if suits == ANY_ALPHABET and len(alphabets) > 1:
        tokenizer.alphabet = "text"
    elif len(alphabets) > 1:
        yield f"`train_on` mixes {' and '.join(sorted(alphabets))}."
    elif alphabets:
        tokenizer.alphabet = alphabets.pop()


def alphabet_mismatch_message(
    tokenizer: TokenizerKeys, suits: tuple[str, ...], name: str, dataset: DatasetKeys
) -> str:
    """Return the message for a dataset whose alphabet is not among a tokenizer's `suits`."""
    return (
        f"this {tokenizer.type} tokenizer is for {' or '.join(suits)}, but the dataset '{name}' "
        f"is {dataset.alphabet}."
    )

"""Checking a tokenizer's keys against each other and against the datasets that it learns from."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list, did_you_mean
from seqmill.config.datasets import TRAIN, of_output, sources
from seqmill.config.input_files import tokenizer_files
from seqmill.config.registry import ANY, LETTERED, TOKENIZERS, Settings
from seqmill.config.special_tokens import roles_of

PATTERNS = ("gpt2", "gpt4")


def check_tokenizer(tokenizer: Settings, written: Settings, config: Settings) -> Iterator[str]:
    """Yield a message for each problem in a tokenizer's entry, and complete the entry in place."""
    suits = TOKENIZERS[tokenizer["type"]].alphabets
    tokenizer["alphabet"] = suits[0] if len(suits) == 1 else None
    if "train_on" in tokenizer:
        yield from _check_train_on(tokenizer, written, config["datasets"])
    yield from check_without_datasets(tokenizer, written)
    if tokenizer.get("path") and config["outdir"]:
        path = Path(tokenizer["path"]).expanduser().resolve()
        for name in config["tokenizers"]:
            if path.is_relative_to(Path(config["outdir"], "tokenizers", name).resolve()):
                yield f"`path` is where this run writes '{name}'. Use that tokenizer, or a copy."


def check_its_datasets(name: str, config: Settings) -> Iterator[str]:
    """Yield a message if a tokenizer's datasets read letters in different ways.

    A saved tokenizer reads raw text in only one way, so that `Tokenizer.tokenize` reproduces the
    rows. A pretrained one gets its `alphabet` and `rare_residues` here, from its outputs' datasets.
    """
    tokenizer = config["tokenizers"][name]
    users = (o for o in config["outputs"].values() if o and o["tokenizer"] == name)
    names = [*(tokenizer.get("train_on") or []), *(n for user in users for n in of_output(user))]
    read = {n: d for n in names if (d := config["datasets"].get(n)) and d["alphabet"]}
    keeps = {n: d["rare_residues"] == "keep" for n, d in read.items() if d["alphabet"] == "protein"}
    if tokenizer["type"] in ("pretrained", "char") and len(set(keeps.values())) > 1:
        yield (
            f"it cannot read U, O, B and Z both as they are, as the dataset "
            f"'{max(keeps, key=keeps.__getitem__)}' does, and as X, as "
            f"'{min(keeps, key=keeps.__getitem__)}' does. Give each a tokenizer of its own, or "
            "give both `rare_residues: keep`."
        )
    if tokenizer["type"] != "pretrained":
        return
    alphabets = sorted({dataset["alphabet"] for dataset in read.values()})
    if len(alphabets) == 1:
        tokenizer["alphabet"] = alphabets[0]
        if any(keeps.values()):
            tokenizer["rare_residues"] = "keep"
    elif set(alphabets).intersection(LETTERED):
        keys = (key for key in ("type", "path", "model", "revision") if tokenizer[key])
        entry = json.dumps({key: tokenizer[key] for key in keys}, ensure_ascii=False)
        yield (
            f"its datasets are {' and '.join(alphabets)}, and it can read letters in only one of "
            f"these ways. Give each alphabet a tokenizer of its own, as `{name}_{alphabets[0]}: "
            f"{entry}`."
        )


def check_without_datasets(tokenizer: Settings, written: Settings) -> Iterator[str]:
    """Yield the problems in a tokenizer's entry that can be found without any dataset."""
    if "special_tokens" in tokenizer:
        yield from _check_special_tokens(tokenizer)
    if tokenizer.get("pattern"):
        yield from _check_pattern(tokenizer)
    if "vocab_size" in tokenizer:
        yield from _check_bpe_size(tokenizer, written)
    if "model" in tokenizer:
        yield from _check_pretrained(tokenizer, written)


def _check_special_tokens(tokenizer: Settings) -> Iterator[str]:
    """Make `special_tokens` a list, and put the roles that it names under `special_roles`."""
    given, roles = tokenizer["special_tokens"], {}
    if given is None:
        return
    if isinstance(given, dict):
        named = {key.strip().lower(): value for key, value in given.items() if value}
        roles = {role: token for role, token in named.items() if role != "others"}
        if lists := [role for role, token in roles.items() if isinstance(token, list)]:
            yield (
                f"`special_tokens.{lists[0]}` must be one token. If it has brackets, put it in "
                "quotes, as in '[PAD]'."
            )
            return
        every = ([value] if isinstance(value, str) else value for value in named.values())
        given = list(dict.fromkeys(token for value in every for token in value))
    elif len(set(given)) < len(given):
        yield "`special_tokens` has a token twice."
    tokenizer |= {"special_tokens": given, "special_roles": roles}
    if tokenizer["type"] == "word_bpe" and "unk" not in roles_of(given, roles):
        yield "word_bpe needs a token for new characters: give `special_tokens` the role `unk`."


def _check_pattern(tokenizer: Settings) -> Iterator[str]:
    name = re.sub("[-_ ]", "", tokenizer["pattern"].lower())
    if name in PATTERNS:
        tokenizer["pattern"] = name
    elif re.fullmatch(r"[\w-]+", tokenizer["pattern"]):  # as a pattern, it would cut at one word
        yield f"the `pattern` '{tokenizer['pattern']}' is not known. {did_you_mean(name, PATTERNS)}"


def _check_pretrained(tokenizer: Settings, written: Settings) -> Iterator[str]:
    if (written.get("path") is None) == (written.get("model") is None):
        yield "give either `path` or `model`."
    elif tokenizer["revision"] and tokenizer["path"]:
        yield "`revision` goes with `model`, not `path`."
    elif tokenizer["path"]:
        try:
            tokenizer_files(tokenizer["path"])
        except SeqmillError as error:
            yield str(error)


def _check_bpe_size(tokenizer: Settings, written: Settings) -> Iterator[str]:
    """Check `vocab_size` and `num_merges`, and leave only one of them set."""
    keys = [key for key in ("vocab_size", "num_merges") if written.get(key) is not None]
    if len(keys) == 2:
        yield "give either `vocab_size` or `num_merges`, not both."
    elif keys:
        tokenizer["num_merges" if keys == ["vocab_size"] else "vocab_size"] = None
    fixed = TOKENIZERS[tokenizer["type"]].base_size.get(tokenizer["alphabet"], 0)
    if fixed and tokenizer["special_tokens"] is not None:
        fixed += len(tokenizer["special_tokens"]) - (2 if tokenizer["alphabet"] == "text" else 5)
    if tokenizer["vocab_size"] is not None and tokenizer["vocab_size"] < fixed:
        yield (
            f"`vocab_size` is {tokenizer['vocab_size']}, but the special tokens and the "
            f"alphabet alone take {fixed}."
        )


def _check_train_on(tokenizer: Settings, written: Settings, datasets: Settings) -> Iterator[str]:
    """Check `train_on`, or default it to the one suitable dataset, and set the `alphabet`."""
    suits = TOKENIZERS[tokenizer["type"]].alphabets
    known = {name: entry for name, entry in datasets.items() if entry and entry["alphabet"]}
    if written.get("train_on") is None:
        suitable = [name for name, dataset in known.items() if dataset["alphabet"] in suits]
        if len(suitable) == 1:
            tokenizer["train_on"] = suitable
        elif suitable:
            yield f"`train_on` must say which datasets to learn from: {comma_list(suitable)}."
        elif len(known) == len(datasets):
            yield f"the type {tokenizer['type']} is for {' or '.join(suits)}, and no dataset is."
    alphabets = set()
    tokenizer["train_on"] = list(dict.fromkeys(tokenizer["train_on"] or []))
    for name in tokenizer["train_on"]:
        if name not in datasets:
            yield f"`train_on` names the unknown dataset '{name}'. {did_you_mean(name, datasets)}"
        elif name in known and known[name]["alphabet"] not in suits:
            yield alphabet_mismatch_message(tokenizer["type"], suits, name, known[name])
        elif name in known:
            alphabets.add(known[name]["alphabet"])
            every_split = TOKENIZERS[tokenizer["type"]].every_split
            if known[name]["path"] and TRAIN not in sources(known[name]) and not every_split:
                yield f"it learns from the split '{TRAIN}', which the dataset '{name}' lacks."
    if TOKENIZERS[tokenizer["type"]].alphabets == ANY and len(alphabets) > 1:
        tokenizer["alphabet"] = "text"
    elif len(alphabets) > 1:
        yield f"`train_on` mixes {' and '.join(sorted(alphabets))}."
    elif alphabets:
        tokenizer["alphabet"] = alphabets.pop()


def alphabet_mismatch_message(
    type_name: str, suits: tuple[str, ...], name: str, dataset: Settings
) -> str:
    """Return the message for a dataset whose alphabet is not among a tokenizer's `suits`."""
    return (
        f"this {type_name} tokenizer is for {' or '.join(suits)}, but the dataset '{name}' "
        f"is {dataset['alphabet']}."
    )

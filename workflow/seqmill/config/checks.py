"""The mistakes that show only between keys, and the defaults that follow from other keys.

A value that the schema has refused is None here, and draws no second complaint.
"""

import codecs
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from seqmill.alphabets import LETTERS
from seqmill.config import schema
from seqmill.config.datasets import TRAIN, sources
from seqmill.config.paths import files_of, tokenizer_files
from seqmill.errors import SeqmillError, listing, suggestion
from seqmill.registry import ANY, EXPORTS, LETTERED, SOURCES, TOKENIZERS, Settings

Problems = Iterator[str]


def complete_and_check(config: Settings, given: Mapping[str, Any]) -> list[str]:
    for section in ("datasets", "tokenizers", "outputs"):
        config[section] = config[section] or {}
    problems = list(_outdir(config))
    for section, check in (
        ("datasets", _dataset),
        ("tokenizers", _tokenizer),
        ("outputs", _output),
    ):
        if not config[section]:
            continue
        for name, written in given[section].items():
            if (entry := config[section][str(name)]) is not None:
                problems += [f"{section}.{name}: {p}" for p in check(entry, written, config)]
    return problems


def _outdir(config: Settings) -> Problems:
    if config["outdir"] is not None:
        config["outdir"] = os.path.normpath(os.path.expanduser(config["outdir"]))  # noqa: PTH111
        if Path(config["outdir"]).is_file():
            yield f"outdir: {config['outdir']} is a file, not a folder."


def _dataset(dataset: Settings, written: Settings, config: Settings) -> Problems:
    alphabet, allowed = dataset["alphabet"], SOURCES[dataset["format"]].alphabets
    if alphabet and alphabet not in allowed:
        yield f"the format {dataset['format']} holds {' or '.join(allowed)}, not {alphabet}."
    default_by_alphabet(dataset, written, alphabet)
    for key in ("sequence_column", "id_column", "label_column", "sequence_field"):
        if dataset.get(key):
            dataset[key] = dataset[key].strip().lower()
    if dataset.get("encoding"):
        yield from _encoding(dataset)
    if dataset["path"]:
        yield from _paths(dataset)
    if dataset["split"]:
        yield from _split(dataset, written["split"])
    if dataset["format"] == "hdf5":
        yield from _hdf5(dataset, written)
    if dataset.get("separator") and written.get("document") is not None:
        yield "give either `document` or `separator`, not both."
    if dataset.get("stride") and written.get("window") is None:
        yield "`stride` needs `window`."


def default_by_alphabet(entry: Settings, written: Settings, alphabet: str | None) -> None:
    """A key that is written as null stays unset, unless it must have a value."""
    for key, value in schema.root()["x-defaults-by-alphabet"].get(alphabet, {}).items():
        if (
            key in entry
            and written.get(key) is None
            and (key != "max_length" or key not in written)
        ):
            entry[key] = value


def _encoding(dataset: Settings) -> Problems:
    try:
        "".encode(dataset["encoding"])
        dataset["encoding"] = codecs.lookup(dataset["encoding"]).name
    except (LookupError, ValueError):
        yield f"the encoding '{dataset['encoding']}' is not known. Try cp1252, latin-1 or utf-16."


def _paths(dataset: Settings) -> Problems:
    for patterns in sources(dataset).values():
        for pattern in patterns or []:
            try:
                files_of(pattern)
            except SeqmillError as error:
                yield str(error)


def _split(dataset: Settings, written: Settings) -> Problems:
    if dataset["path"] and list(sources(dataset)) != [TRAIN]:
        yield "`split` divides one path, but `path` already names the splits."
    if (written.get("fractions") is None) == (written.get("records") is None):
        yield "`split` takes either `fractions` or `records`."
    fractions = dataset["split"]["fractions"]
    if fractions and None not in fractions.values():
        total = sum(fractions.values())
        if TRAIN in fractions and abs(total - 1) > 1e-6:
            yield f"`fractions` add up to {total:g}. Leave out {TRAIN}, which gets the rest."
        elif TRAIN not in fractions and total > 1 - 1e-9:
            yield f"`fractions` add up to {total:g}, which leaves nothing for {TRAIN}."


def _hdf5(dataset: Settings, written: Settings) -> Problems:
    if dataset["y"] and written.get("x") is None:
        yield "`y` needs `x`."
    if dataset["axes"] and sorted(dataset["axes"]) != ["channel", "position", "record"]:
        yield "`axes` must name record, position and channel, once each."
    if dataset["context_label"] is not None and -100 < dataset["context_label"] < 0:
        yield "`context_label` must be -100 or a class."
    if dataset["label_names"] and len(set(dataset["label_names"])) < len(dataset["label_names"]):
        yield "`label_names` repeats a name."
    letters = LETTERS.get(dataset["alphabet"])
    if letters and dataset["channels"]:
        read = [letters.readings.get(channel) for channel in dataset["channels"]]
        if None in read or len(set(read)) < len(read):
            yield f"`channels` must be distinct {letters.name} letters, such as ACGT."
        else:
            dataset["channels"] = "".join(map(str, read))


def _tokenizer(tokenizer: Settings, written: Settings, config: Settings) -> Problems:
    suits = TOKENIZERS[tokenizer["type"]].alphabets
    tokenizer["alphabet"] = suits[0] if len(suits) == 1 else None
    if "train_on" in tokenizer:
        yield from _train_on(tokenizer, written, config["datasets"])
    yield from tokenizer_alone(tokenizer, written)


def tokenizer_alone(tokenizer: Settings, written: Settings) -> Problems:
    """The checks that need no dataset."""
    if "vocab_size" in tokenizer:
        yield from _bpe_size(tokenizer, written)
    if "model" in tokenizer:
        yield from _pretrained(tokenizer, written)


def _pretrained(tokenizer: Settings, written: Settings) -> Problems:
    if (written.get("path") is None) == (written.get("model") is None):
        yield "give either `path` or `model`."
    elif tokenizer["revision"] and tokenizer["path"]:
        yield "`revision` goes with `model`, not `path`."
    elif tokenizer["path"]:
        try:
            tokenizer_files(tokenizer["path"])
        except SeqmillError as error:
            yield str(error)


def _bpe_size(tokenizer: Settings, written: Settings) -> Problems:
    """Leave only one of `vocab_size` and `num_merges` set."""
    keys = [key for key in ("vocab_size", "num_merges") if written.get(key) is not None]
    if len(keys) == 2:
        yield "give either `vocab_size` or `num_merges`, not both."
    elif keys:
        tokenizer["num_merges" if keys == ["vocab_size"] else "vocab_size"] = None
    fixed = TOKENIZERS[tokenizer["type"]].base_size.get(tokenizer["alphabet"], 0)
    if tokenizer["vocab_size"] is not None and tokenizer["vocab_size"] < fixed:
        yield (
            f"`vocab_size` is {tokenizer['vocab_size']}, but the special tokens and the "
            f"alphabet alone take {fixed}."
        )


def _train_on(tokenizer: Settings, written: Settings, datasets: Settings) -> Problems:
    suits = TOKENIZERS[tokenizer["type"]].alphabets
    known = {name: entry for name, entry in datasets.items() if entry and entry["alphabet"]}
    if written.get("train_on") is None:
        suitable = [name for name, dataset in known.items() if dataset["alphabet"] in suits]
        if len(suitable) == 1:
            tokenizer["train_on"] = suitable
        elif suitable:
            yield f"`train_on` must say which datasets to learn from: {listing(suitable)}."
        elif len(known) == len(datasets):
            yield f"the type {tokenizer['type']} is for {' or '.join(suits)}, and no dataset is."
    alphabets = set()
    tokenizer["train_on"] = list(dict.fromkeys(tokenizer["train_on"] or []))
    for name in tokenizer["train_on"]:
        if name not in datasets:
            yield f"`train_on` names the unknown dataset '{name}'. {suggestion(name, datasets)}"
        elif name in known and known[name]["alphabet"] not in suits:
            yield _unsuited(tokenizer["type"], suits, name, known[name])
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


def _unsuited(type_name: str, suits: tuple[str, ...], name: str, dataset: Settings) -> str:
    return (
        f"this {type_name} tokenizer is for {' or '.join(suits)}, but the dataset '{name}' "
        f"is {dataset['alphabet']}."
    )


def _output(output: Settings, written: Settings, config: Settings) -> Problems:
    for key in ("dataset", "tokenizer"):
        name, known = output[key], config[f"{key}s"]
        if name is not None and name not in known:
            yield f"the {key} '{name}' is not known. {suggestion(name, known)}"
    dataset = config["datasets"].get(output["dataset"])
    tokenizer = config["tokenizers"].get(output["tokenizer"])
    output["export"] = list(dict.fromkeys(output["export"] or []))
    default_by_alphabet(output, written, dataset and dataset["alphabet"])
    yield from _row_length(output, written, tokenizer)
    if not dataset:
        return
    if output["context"] is not None and dataset["format"] != "hdf5":
        yield f"`context` is for HDF5 windows, and the dataset '{output['dataset']}' has none."
    if not tokenizer:
        return
    suits = TOKENIZERS[tokenizer["type"]].alphabets
    if tokenizer["alphabet"] in LETTERED:  # it would read other letters as its own
        suits = (tokenizer["alphabet"],)
    if dataset["alphabet"] and dataset["alphabet"] not in suits:
        yield _unsuited(tokenizer["type"], suits, output["dataset"], dataset)
    for export in output["export"]:
        if reason := EXPORTS[export].refusal(output, dataset, tokenizer):
            yield f"the export {export} {reason}"


def _row_length(output: Settings, written: Settings, tokenizer: Settings | None) -> Problems:
    overlap = output["overlap"] or 0
    if overlap and output["max_length"] is None and written.get("max_length") is None:
        yield "`overlap` needs `max_length`."
    elif overlap and output["overflow"] == "truncate":
        yield "`overlap` needs `overflow: window`."
    elif output["max_length"] is not None:
        added = 0
        if tokenizer and output["add_special_tokens"]:
            added = TOKENIZERS[tokenizer["type"]].template_length(tokenizer)
        if output["max_length"] - added <= overlap:
            yield (
                f"`max_length` is {output['max_length']}, which leaves no room for new tokens "
                f"beside {added} special tokens and an `overlap` of {overlap}."
            )

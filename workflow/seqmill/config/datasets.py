"""Working out from the config which files and splits a dataset has, and which are used."""

import glob
from itertools import chain
from pathlib import Path

from seqmill.config.registry import TOKENIZERS, Settings

TRAIN = "train"

NameList = list[str] | dict[str, str]  # names and globs, or `{file: PATH}`


def sources(dataset: Settings) -> dict[str, list[str]]:
    """Return a dataset's paths and globs by split: a lone path gives `{"train": [path]}`.

    Their records go to that split unless the dataset's `split` key moves them.
    """
    path = dataset["path"] or [glob.escape(sample["path"]) for sample in samples(dataset)]
    by_split = path if isinstance(path, dict) else {TRAIN: path}
    return {
        split: [paths] if isinstance(paths, str) else paths for split, paths in by_split.items()
    }


def splits(dataset: Settings) -> dict[str, str]:
    """Map each of a dataset's splits to the key in `sources` that its records come from.

    With `split: {fractions: {test: 0.1}}`, that is `{"train": "train", "test": "train"}`.
    """
    named = ((dataset["split"] or {}).get(key) or {} for key in ("fractions", "records", "tail"))
    divided = list(chain(stated_splits(dataset), *named))
    if not divided and not dataset.get("samples"):
        return {split: split for split in sources(dataset)}
    return dict.fromkeys([TRAIN, *divided], TRAIN) | {split: split for split in sources(dataset)}


def stated_splits(dataset: Settings) -> list[str]:
    """Return the splits that the input itself names, in its fields or in a sample sheet."""
    split = dataset["split"] or {}
    by_column = split.get("values") or dataset.get("sample_splits") or []
    return list(dict.fromkeys([*by_column, *(split.get("where") or [])]))


def drawn_splits(dataset: Settings) -> list[str]:
    """Return the held-out splits whose records seqmill chooses, by `split.fractions`."""
    return sorted(set((dataset["split"] or {}).get("fractions") or []) - {TRAIN})


def samples(dataset: Settings) -> list[Settings]:
    """Return the rows of a dataset's sample sheet, as `read_sample_sheet` gives them."""
    return dataset.get("sample_rows") or []


def side_files(dataset: Settings) -> list[str]:
    """Return the annotation, BED and other files that all of a genome's FASTA files share."""
    regions = dataset["regions"] if isinstance(dataset.get("regions"), dict) else {}
    named = [
        *map(dataset.get, ("annotation", "variants", "samples")),
        regions.get("bed"),
        alias_file(dataset),
        *((dataset.get("labels") or {}).get("bed") or {}).values(),
        *(dataset.get("tracks") or {}).values(),
    ]
    return list(filter(None, named))


def alias_file(dataset: Settings) -> str | None:
    aliases = dataset.get("aliases") or {}
    return aliases["file"] if list(aliases) == ["file"] else None


def splits_from(dataset: Settings, source: str) -> list[str]:
    """Return the splits whose records come from `source`, a key in `sources`."""
    return sorted(split for split, origin in splits(dataset).items() if origin == source)


def name_lists(dataset: Settings) -> dict[str, NameList]:
    """Return a dataset's lists of record names by config key, such as `split.records.test`."""
    lists = {key: dataset[key] for key in ("include", "exclude") if dataset[key]}
    by_split = (dataset["split"] or {}).get("records") or {}
    return lists | {f"split.records.{split}": names for split, names in by_split.items()}


def name_files(dataset: Settings) -> list[str]:
    """Return the files that hold a dataset's lists of record names."""
    lists = (names for names in name_lists(dataset).values() if isinstance(names, dict))
    return [str(Path(names["file"]).expanduser()) for names in lists if names["file"]]


def groups(dataset: Settings) -> Settings:
    """Return `split.groups`, with its `column` or its `file`, or an empty mapping."""
    return (dataset["split"] or {}).get("groups") or {}


def split_columns(dataset: Settings) -> dict[str, str]:
    """Return the columns or header fields that decide a record's split, by config key."""
    columns = {"split.column": (dataset["split"] or {}).get("column")}
    columns["split.groups.column"] = groups(dataset).get("column")
    for split, fields in ((dataset["split"] or {}).get("where") or {}).items():
        columns |= {f"split.where.{split}.{name}": name for name in fields or ()}
    return {key: name for key, name in columns.items() if name}


def held_out(dataset: Settings) -> list[str]:
    """Return the splits other than `train`."""
    return sorted(splits(dataset).keys() - {TRAIN})


def mixed_with(config: Settings, name: str) -> list[str]:
    """Return the other datasets that share an output with this one."""
    mixes = (of_output(output) for output in config["outputs"].values())
    return sorted({other for mix in mixes if name in mix for other in mix} - {name})


def has_splits_to_compare(config: Settings, name: str) -> bool:
    """Tell whether a dataset has a held-out split and another split to check it against.

    The other split may belong to a dataset that shares an output with this one.
    """
    names = (name, *mixed_with(config, name))
    every = {split for other in names for split in splits(config["datasets"][other])}
    return bool(held_out(config["datasets"][name])) and len(every) > 1


def staged_splits(dataset: Settings) -> list[str]:
    """Return the splits whose records wait in `staged/` until those that leak are dropped."""
    return held_out(dataset) if dataset["leakage"]["action"] == "drop" else drawn_splits(dataset)


def label_column(dataset: Settings) -> str:
    """Return the column or header field that may hold labels, or "" for none."""
    default = "label" if dataset["format"] == "table" else ""
    return default if dataset.get("label_column") is None else str(dataset["label_column"])


def required_columns(dataset: Settings) -> dict[str, str]:
    """Return the columns that a table must have, by the config key that names each."""
    columns = {key: dataset[key] for key in ("sequence_column", "id_column", "label_column")}
    if dataset["label_type"]:
        columns["label_column"] = label_column(dataset)
    return {key: name for key, name in columns.items() if name} | split_columns(dataset)


def sources_to_check(dataset: Settings, split: str) -> list[str]:
    """Return the keys in `sources` that must be extracted before `split` can be checked.

    If the config or another file names records, that is all of them, since a name may match in any.
    """
    named = name_lists(dataset) or side_files(dataset)
    return list(sources(dataset)) if named else [splits(dataset)[split]]


def training_splits(config: Settings, tokenizer: Settings) -> list[tuple[str, str]]:
    """Return the (dataset, split) pairs that a tokenizer trains on."""
    every_split = TOKENIZERS[tokenizer["type"]].every_split
    return [
        (name, split)
        for name in tokenizer.get("train_on", [])
        for split in (splits(config["datasets"][name]) if every_split else [TRAIN])
    ]


def of_output(output: Settings) -> list[str]:
    """Return the names under an output's `dataset`, which is one or a list."""
    named = output["dataset"] or []
    return [named] if isinstance(named, str) else named


def extracted(config: Settings) -> list[tuple[str, str]]:
    """Return the (dataset, split) pairs to extract: those that any tokenizer or output reads."""
    pairs = [
        pair for entry in config["tokenizers"].values() for pair in training_splits(config, entry)
    ]
    for name in chain.from_iterable(map(of_output, config["outputs"].values())):
        pairs += [(name, split) for split in splits(config["datasets"][name])]
    return sorted(set(pairs))

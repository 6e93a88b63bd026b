"""What follows from a dataset's entry in the config."""

from seqmill.config.registry import TOKENIZERS, Settings

TRAIN = "train"


def sources(dataset: Settings) -> dict[str, list[str]]:
    """The paths and globs, under the split that their records go to unless `split` moves them."""
    path = dataset["path"]
    by_split = path if isinstance(path, dict) else {TRAIN: path}
    return {
        split: [paths] if isinstance(paths, str) else paths for split, paths in by_split.items()
    }


def splits(dataset: Settings) -> dict[str, str]:
    """Each split, with the key in `sources` that it comes from."""
    if not dataset["split"]:
        return {split: split for split in sources(dataset)}
    cut = dataset["split"]["fractions"] or dataset["split"]["records"] or {}
    return dict.fromkeys([TRAIN, *cut], TRAIN)


def splits_from(dataset: Settings, source: str) -> list[str]:
    return sorted(split for split, origin in splits(dataset).items() if origin == source)


def name_lists(dataset: Settings) -> dict[str, list[str]]:
    """Every list of record names, under its key in the config."""
    lists = {key: dataset[key] for key in ("include", "exclude") if dataset[key]}
    by_split = (dataset["split"] or {}).get("records") or {}
    return lists | {f"split.records.{split}": names for split, names in by_split.items()}


def checked_together(dataset: Settings, split: str) -> list[str]:
    """The sources to read before a split is known to be right: a name may match in any."""
    return list(sources(dataset)) if name_lists(dataset) else [splits(dataset)[split]]


def learned_from(config: Settings, tokenizer: Settings) -> list[tuple[str, str]]:
    """Each dataset and split that a tokenizer reads."""
    every_split = TOKENIZERS[tokenizer["type"]].every_split
    return [
        (name, split)
        for name in tokenizer.get("train_on", [])
        for split in (splits(config["datasets"][name]) if every_split else [TRAIN])
    ]


def extracted(config: Settings) -> list[tuple[str, str]]:
    """Each dataset and split that some tokenizer or output reads."""
    pairs = [
        pair for entry in config["tokenizers"].values() for pair in learned_from(config, entry)
    ]
    for name in (output["dataset"] for output in config["outputs"].values()):
        pairs += [(name, split) for split in splits(config["datasets"][name])]
    return sorted(set(pairs))

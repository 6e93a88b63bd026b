"""What follows from a dataset's entry in the config."""

from seqmill.registry import Settings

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


def name_lists(dataset: Settings) -> dict[str, list[str]]:
    """Every list of record names, under its key in the config."""
    lists = {key: dataset[key] for key in ("include", "exclude") if dataset[key]}
    by_split = (dataset["split"] or {}).get("records") or {}
    return lists | {f"split.records.{split}": names for split, names in by_split.items()}


def checked_together(dataset: Settings, split: str) -> list[str]:
    """The sources to read before a split is known to be right: a name may match in any."""
    return list(sources(dataset)) if name_lists(dataset) else [splits(dataset)[split]]

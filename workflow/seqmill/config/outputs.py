"""Working out from the config what an output is made of."""

import re
from collections.abc import Collection

from seqmill.config import datasets
from seqmill.config.registry import Settings

NANOGPT_VAL, NANOGPT_META = "val.bin", "meta.pkl"
PARQUET_LINKS, PARQUET_LINKS_NOTE = "data", "data/README.txt"  # in the export's folder
_VALIDATION_NAMES = ("val", "validation", "valid", "dev", "eval")
_TEST_NAME = re.compile("(?<![a-z])test", re.IGNORECASE)


def splits_of(config: Settings, output: Settings) -> dict[str, list[str]]:
    """Return an output's splits, each with those of its datasets that have it."""
    splits: dict[str, list[str]] = {}
    for name in datasets.of_output(output):
        for split in datasets.splits(config["datasets"][name]):
            splits.setdefault(split, []).append(name)
    return splits


def shard_prefix(output: Settings, dataset: str) -> str:
    """Return a token shard's prefix: its dataset's index, as `1-`, if `dataset` is a list."""
    listed = output["dataset"]
    return f"{listed.index(dataset)}-" if isinstance(listed, list) else ""


def val_split(config: Settings, output: Settings) -> str | None:
    """Return the split that nanoGPT gets as `val.bin`, if any can serve.

    A test split cannot, since nanoGPT chooses its checkpoint by that file.
    """
    held_out = sorted(splits_of(config, output).keys() - {datasets.TRAIN})
    named = (split for name in _VALIDATION_NAMES for split in held_out if split.lower() == name)
    return next(named, next((split for split in held_out if not _TEST_NAME.search(split)), None))


def parquet_name(split: str) -> str:
    """Give a split's name in Hugging Face `datasets`, which cannot hold some of seqmill's.

    It takes no `-`, `+` or `..`, and keeps `all` for itself: `test-hard` becomes `test_hard`, and
    `all` becomes `all_`.
    """
    return f"{split}_" if split.lower() == "all" else re.sub(r"[-+]|\.(?=\.)", "_", split)


def parquet_links(splits: Collection[str]) -> dict[str, str]:
    """Return a link's path for each split's Parquet file, if `datasets` would misname a split.

    `load_dataset("parquet", data_dir=...)` reads no dataset card, and takes splits' names as they
    are only from paths of this form. The suffix keeps a search for `*.parquet` from finding them.
    """
    if set(splits) <= {datasets.TRAIN, "validation", "test"}:
        return {}
    return {s: f"{PARQUET_LINKS}/{parquet_name(s)}-00000-of-00001.link" for s in splits}

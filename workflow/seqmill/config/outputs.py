"""Working out from the config what an output is made of."""

from seqmill.config import datasets
from seqmill.config.registry import Settings

NANOGPT_VAL, NANOGPT_META = "val.bin", "meta.pkl"
_VALIDATION_NAMES = ("val", "validation", "valid", "dev", "eval")


def splits_of(config: Settings, output: Settings) -> dict[str, list[str]]:
    """Return an output's splits, each with those of its datasets that have it."""
    splits: dict[str, list[str]] = {}
    for name in datasets.of_output(output):
        for split in datasets.splits(config["datasets"][name]):
            splits.setdefault(split, []).append(name)
    return splits


def shard_prefix(output: Settings, dataset: str) -> str:
    """Where `dataset` is a list, a token shard's name starts with its dataset's place in it."""
    listed = output["dataset"]
    return f"{listed.index(dataset)}-" if isinstance(listed, list) else ""


def val_split(config: Settings, output: Settings) -> str | None:
    """Return the split that nanoGPT gets as `val.bin`, if any is held out."""
    held_out = sorted(splits_of(config, output).keys() - {datasets.TRAIN})
    named = (split for name in _VALIDATION_NAMES for split in held_out if split == name)
    return next(named, min(held_out, key=lambda split: split == "test", default=None))

"""Checking the keys that keep a dataset's splits apart: `split.groups` and `leakage`."""

import os
from collections.abc import Iterator

from seqmill.config.datasets import TRAIN, groups, held_out, of_output, splits
from seqmill.config.registry import LETTERED, Settings


def check_groups(dataset: Settings, written: Settings) -> Iterator[str]:
    """Yield the problems in `split.groups`. `written` is `split` as the user gave it."""
    if not (grouping := groups(dataset)):
        return
    if written.get("fractions") is None:
        yield "`split.groups` needs `split.fractions`."
    if sum(written["groups"].get(key) is not None for key in ("column", "file")) != 1:
        yield "`split.groups` takes either `column` or `file`."
    if grouping["column"]:
        grouping["column"] = grouping["column"].strip().lower()
        if dataset["format"] in ("text", "hdf5"):
            yield (
                f"the format {dataset['format']} has no columns or header fields. Give its groups "
                "as `split.groups: {file: PATH}`."
            )
    if grouping["file"]:
        grouping["file"] = os.path.expanduser(grouping["file"])  # noqa: PTH111 (a Path would respell it)


def check_leakage(dataset: Settings, written: Settings, config: Settings) -> Iterator[str]:
    """Yield the problems in `leakage`, and make it a mapping.

    Its unset keys stay None, since their defaults depend on the split.
    """
    if not isinstance(dataset["leakage"], dict):
        dataset["leakage"] = {"action": dataset["leakage"], "threshold": None}
    if dataset["leakage"]["threshold"] and dataset["alphabet"] not in (*LETTERED, None):
        yield "`leakage.threshold` is for dna and protein. Other alphabets are compared whole."
    is_refused = any(written.get(key) and not dataset[key] for key in ("path", "split"))
    is_unread = dataset.get("samples") and not dataset.get("sample_rows")
    if dataset["leakage"]["action"] != "drop" or is_refused or is_unread:
        return
    if not held_out(dataset) or not (TRAIN in splits(dataset) or _is_mixed(dataset, config)):
        yield f"`leakage: drop` needs a split named {TRAIN}, and another to drop records from."


def _is_mixed(dataset: Settings, config: Settings) -> bool:
    """Tell whether an output has the dataset together with one that has a `train`."""
    for output in filter(None, config["outputs"].values()):
        mix = [entry for entry in map(config["datasets"].get, of_output(output)) if entry]
        if any(entry is dataset for entry in mix) and any(TRAIN in splits(e) for e in mix):
            return True
    return False

"""Checking the keys that keep a dataset's splits apart: `split.groups` and `leakage`."""

import os
from collections.abc import Iterator

from seqmill.config import schema
from seqmill.config.datasets import TRAIN, groups, held_out
from seqmill.config.registry import Settings


def check_groups(dataset: Settings, written: Settings) -> Iterator[str]:
    """`written` is the dataset's `split`, as the user gave it."""
    if not (own := groups(dataset)):
        return
    if written.get("fractions") is None:
        yield "`split.groups` needs `split.fractions`."
    if sum(written["groups"].get(key) is not None for key in ("column", "file")) != 1:
        yield "`split.groups` takes either `column` or `file`."
    if own["column"]:
        own["column"] = own["column"].strip().lower()
        if dataset["format"] in ("text", "hdf5"):
            yield (
                f"the format {dataset['format']} has no columns or header fields. Give its groups "
                "as `split.groups: {file: PATH}`."
            )
    if own["file"]:
        own["file"] = os.path.expanduser(own["file"])  # noqa: PTH111 (a Path would respell it)


def check_leakage(dataset: Settings, written: Settings) -> Iterator[str]:
    """Also make `leakage` a mapping with its defaults."""
    given = dataset["leakage"]
    if not isinstance(given, dict):
        definition = schema.definition("dataset")["properties"]["leakage"]
        dataset["leakage"] = schema.resolve({"action": given}, definition, "", [])
    action = dataset["leakage"]["action"]
    if not given or action == "ignore":
        return
    if dataset["alphabet"] not in ("dna", None):
        yield "`leakage` is for the alphabet dna. Keep others apart with `split.groups`."
    is_refused = any(written.get(key) and not dataset[key] for key in ("path", "split"))
    is_unread = dataset.get("samples") and not dataset.get("sample_rows")
    if action == "drop" and not (is_refused or is_unread or held_out(dataset)):
        yield f"`leakage: drop` needs a split named {TRAIN}, and another to drop records from."

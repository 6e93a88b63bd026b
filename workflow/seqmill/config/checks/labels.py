"""Checking the label keys of a dataset against each other, and those of an output's datasets."""

from collections.abc import Iterator

from seqmill.config.datasets import label_column
from seqmill.config.registry import Settings


def check_labels(dataset: Settings, written: Settings) -> Iterator[str]:
    """Yield a message for each problem among the label keys of a table or a FASTA file."""
    for key in ("label_type", "label_names", "label_ignore"):
        if dataset[key] and not label_column(dataset):
            yield f"`{key}` needs `label_column`."
    for key in ("label_names", "label_ignore"):
        dataset[key] = dataset[key] and [cell.strip() for cell in dataset[key]]
    names = dataset["label_names"] or []
    if names and dataset["label_type"] == "number":
        yield "`label_names` is for classes, and `label_type: number` has none."
    if len(set(names)) < len(names):
        yield "`label_names` repeats a name."
    if "" in names:
        yield "`label_names` has an empty name."
    if both := sorted(set(names).intersection(dataset["label_ignore"] or [])):
        yield f"{both[0]!r} is in both `label_names` and `label_ignore`."
    if dataset["label_type"] == "per_letter" and written.get("window") is not None:
        yield "`label_type: per_letter` takes no `window`. Cut rows with an output's `max_length`."


def check_output_labels(
    output: Settings, written: Settings, datasets: dict[str, Settings]
) -> Iterator[str]:
    """Yield a message for each label key on which an output's datasets differ.

    It also notes in `output` whether the user set `overflow`, which is required before a labelled
    record is cut into several rows.
    """
    output["overflow_stated"] = written.get("overflow") is not None
    with_cells = list(filter(label_column, datasets.values()))
    if len({tuple(dataset["label_names"] or []) for dataset in with_cells}) > 1:
        yield "its datasets share their classes, so they need the same `label_names`."
    if len({frozenset(dataset["label_ignore"] or []) for dataset in with_cells}) > 1:
        yield "its datasets share their classes, so they need the same `label_ignore`."

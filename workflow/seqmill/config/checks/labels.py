"""Checking a dataset's label keys against each other."""

from collections.abc import Iterator

from seqmill.config.datasets import label_column
from seqmill.config.registry import Settings


def check_labels(dataset: Settings, written: Settings) -> Iterator[str]:
    """Yield a message for each problem among the label keys of a table or a FASTA file."""
    if dataset["label_type"] and not label_column(dataset):
        yield "`label_type` needs `label_column`."
    if dataset["label_ignore"] and dataset["label_type"] != "per_letter":
        yield "`label_ignore` needs `label_type: per_letter`."
    if dataset["label_type"] == "per_letter" and written.get("window") is not None:
        yield "`label_type: per_letter` takes no `window`. Cut rows with an output's `max_length`."

"""Choosing which of a config's label keys go into each step's settings."""

from seqmill.config.datasets import label_column, of_output, sources
from seqmill.config.registry import Settings, genome_labels


def for_extraction(dataset: Settings) -> Settings:
    """Return the options with which a dataset's labels are read.

    HDF5 stores its classes as numbers, so its `label_names` are left out: renaming a class then
    needs no new extraction.
    """
    has_cells = bool(label_column(dataset))
    return {
        "label_names": dataset.get("label_names") if has_cells else None,
        "label_ignore": dataset.get("label_ignore"),
        "several_paths": has_cells and len(sources(dataset)) > 1,
    }


def for_output(config: Settings, output: Settings) -> Settings:
    """Give the `names` and `ignore` that an output's datasets with labels share."""
    datasets = [config["datasets"][name] for name in of_output(output)]
    first = next(filter(label_column, datasets), datasets[0])
    names = first.get("label_names") if label_column(first) else None
    return {"names": names, "ignore": first.get("label_ignore")}


def only_packed(config: Settings, output: Settings) -> list[str]:
    """List an output's datasets that ask for labels and are in no unpacked output."""
    unpacked = {
        name
        for other in config["outputs"].values()
        if not other["pack"]
        for name in of_output(other)
    }
    names = (name for name in of_output(output) if name not in unpacked)
    return [name for name in names if asks_for_labels(config["datasets"][name])]


def asks_for_labels(dataset: Settings) -> bool:
    """Tell whether the config asks for labels. A table that just has the column does not count."""
    keys = ("label_column", "label_type", "label_names", "label_ignore", "y")
    return any(map(dataset.get, keys)) or bool(genome_labels(dataset))
